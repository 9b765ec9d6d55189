#include "writer/settings.h"

#include "format/ring.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Unset, empty, and anything in a setuid program are all NULL. */
static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value != NULL && *value != '\0' ? value : NULL;
}

/* Bytes, with an optional K, M or G for powers of 1024. Leaves a size that is already set. */
static bool read_size(const char *name, uint64_t *size)
{
    const char *text = variable(name);
    if (text == NULL || *size != 0)
        return true;
    if (*text < '0' || *text > '9')
        return false;
    char *unit = NULL;
    const uint64_t number = strtoull(text, &unit, 10);
    static const char *const units[][3] = {
        {"", "B", "B"}, {"K", "KB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
    for (unsigned power = 0; power < 4; power++) {
        for (unsigned spelling = 0; spelling < 3; spelling++) {
            if (strcasecmp(unit, units[power][spelling]) == 0) {
                *size = number << 10 * power;
                return number <= (uint64_t)INT64_MAX >> 10 * power;
            }
        }
    }
    return false;
}

/* Sets `*is_second` if the variable is set, to one of two words. */
static bool read_choice(const char *name, const char *first, const char *second, bool *is_second)
{
    const char *text = variable(name);
    if (text == NULL)
        return true;
    *is_second = strcmp(text, second) == 0;
    return *is_second || strcmp(text, first) == 0;
}

struct path_builder {
    char *text;
    size_t size; /* may pass the capacity, which is PATH_MAX */
};

static void append(struct path_builder *path, const char *text, size_t size)
{
    if (path->size + size < PATH_MAX) {
        memcpy(path->text + path->size, text, size);
        path->text[path->size + size] = '\0';
    }
    path->size += size;
}

static void append_number(struct path_builder *path, const char *prefix, unsigned number)
{
    char digits[16];
    append(path, digits, (size_t)snprintf(digits, sizeof digits, "%s%u", prefix, number));
}

/* Made absolute now, because the host may change directory before it forks. */
static int set_pattern(char pattern[PATH_MAX], const char *file)
{
    pattern[0] = '\0';
    struct path_builder path = {pattern, 0};
    if (file[0] != '/') {
        char directory[PATH_MAX];
        if (getcwd(directory, sizeof directory) == NULL)
            return -errno;
        for (const char *at = directory; *at != '\0'; at++)
            append(&path, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
        append(&path, "/", 1);
    }
    append(&path, file, strlen(file));
    return path.size < PATH_MAX ? 0 : -ENAMETOOLONG;
}

int settings_read(struct settings *settings, const passtrace_options *options)
{
    passtrace_options given = {0};
    if (options != NULL) {
        if (options->size < sizeof options->size)
            return -EINVAL;
        memcpy(&given, options, options->size < sizeof given ? options->size : sizeof given);
    }
    memset(settings, 0, sizeof *settings);
    const char *file = given.file != NULL ? given.file : variable("PASSTRACE_FILE");
    if (file == NULL || *file == '\0')
        return 0;

    settings->blocks_when_full = given.on_full == PASSTRACE_ON_FULL_BLOCK;
    if (given.on_full < PASSTRACE_ON_FULL_DEFAULT || given.on_full > PASSTRACE_ON_FULL_BLOCK ||
        (given.on_full == PASSTRACE_ON_FULL_DEFAULT &&
         !read_choice("PASSTRACE_ON_FULL", "drop", "block", &settings->blocks_when_full)) ||
        !read_choice("PASSTRACE_CLOCK", "auto", "monotonic", &settings->monotonic_clock) ||
        !read_size("PASSTRACE_RING_SIZE", &given.ring_size) ||
        given.ring_size > (uint64_t)RING_MAX_WORDS * 8)
        return -EINVAL;
    if (given.ring_size != 0) {
        settings->ring_words = RING_MIN_WORDS;
        while (settings->ring_words * 8 < given.ring_size)
            settings->ring_words *= 2;
    }
    return set_pattern(settings->file, file);
}

/* Only characters that are safe in a file name and in a shell. */
static void append_program(struct path_builder *path)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";
    const char *name = program_invocation_short_name;
    name += strspn(name, ".-");
    if (*name == '\0')
        name = "program";
    for (size_t i = 0; name[i] != '\0' && i < 64; i++)
        append(path, strchr(safe, name[i]) != NULL ? &name[i] : "_", 1);
}

int settings_trace_path(const struct settings *settings, unsigned attempt, char text[PATH_MAX])
{
    const char *base = strrchr(settings->file, '/') + 1;
    const char *extension = strrchr(base, '.');
    if (extension == NULL || extension == base)
        extension = strchr(base, '\0');

    text[0] = '\0';
    struct path_builder path = {text, 0};
    for (const char *at = settings->file;; at++) {
        if (at == extension && attempt > 0)
            append_number(&path, "-", attempt);
        if (*at == '\0')
            break;
        if (at[0] != '%' || at[1] == '\0' || strchr("pn%", at[1]) == NULL)
            append(&path, at, 1);
        else if (*++at == 'p')
            append_number(&path, "", (unsigned)getpid());
        else if (*at == 'n')
            append_program(&path);
        else
            append(&path, "%", 1);
    }
    return path.size + sizeof RING_SUFFIX < PATH_MAX ? 0 : -ENAMETOOLONG;
}
