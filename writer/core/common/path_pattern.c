#include "writer/core/common/path_pattern.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_ATTEMPTS = 1000000
};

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

int path_pattern_set(char pattern[PATH_MAX], const char *file)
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

/* Only characters that are safe in a file name and in a shell. */
static void append_program(struct path_builder *path, const char *name)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.";
    name += strspn(name, ".-");
    if (*name == '\0')
        name = "program";
    for (size_t i = 0; name[i] != '\0' && i < 64; i++)
        append(path, strchr(safe, name[i]) != NULL ? &name[i] : "_", 1);
}

static const char *extension_of(const char *pattern)
{
    const char *base = strrchr(pattern, '/') + 1;
    const char *extension = strrchr(base, '.');
    return extension == NULL || extension == base ? strchr(base, '\0') : extension;
}

static bool is_placeholder(const char *at)
{
    return at[0] == '%' && at[1] != '\0' && strchr("pn%", at[1]) != NULL;
}

static int expand(const char *pattern, struct path_owner owner, unsigned attempt,
                  char text[PATH_MAX])
{
    const char *extension = extension_of(pattern);
    text[0] = '\0';
    struct path_builder path = {text, 0};
    for (const char *at = pattern;; at++) {
        if (at == extension && attempt > 0)
            append_number(&path, "-", attempt);
        if (*at == '\0')
            break;
        if (!is_placeholder(at))
            append(&path, at, 1);
        else if (*++at == 'p')
            append_number(&path, "", (unsigned)owner.pid);
        else if (*at == 'n')
            append_program(&path, owner.program);
        else
            append(&path, "%", 1);
    }
    return path.size < PATH_MAX ? 0 : -ENAMETOOLONG;
}

/* A numbered name beside a directory or a device is not what anybody meant. */
static int refuse_special(int directory, const char *name)
{
    struct stat status;
    if (name[0] == '\0')
        return -EISDIR;
    if (fstatat(directory, name, &status, 0) != 0 || S_ISREG(status.st_mode))
        return 0;
    return S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
}

int path_pattern_directory(const char *pattern, struct path_owner owner, char path[PATH_MAX])
{
    const int error = expand(pattern, owner, 0, path);
    if (error == 0)
        strrchr(path, '/')[1] = '\0';
    return error;
}

int path_pattern_open_directory(const char *pattern, struct path_owner owner)
{
    char path[PATH_MAX];
    const int error = path_pattern_directory(pattern, owner, path);
    if (error != 0)
        return error;
    const int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return directory < 0 ? -errno : directory;
}

static int try_names(const char *pattern, struct path_owner owner, int directory,
                     file_creator *create, void *context, char path[PATH_MAX])
{
    int error = -EEXIST;
    for (unsigned attempt = 0; error == -EEXIST && attempt < MAX_ATTEMPTS; attempt++) {
        error = expand(pattern, owner, attempt, path);
        if (error != 0)
            break;
        const char *name = strrchr(path, '/') + 1;
        error = strlen(name) > NAME_MAX ? -ENAMETOOLONG : 0;
        if (error == 0 && attempt == 0)
            error = refuse_special(directory, name);
        if (error == 0)
            error = create(context, name);
    }
    return error;
}

int path_pattern_create(const char *pattern, struct path_owner owner, int directory,
                        file_creator *create, void *context)
{
    char path[PATH_MAX];
    return try_names(pattern, owner, directory, create, context, path);
}

struct plain_file {
    int directory;
    int descriptor;
};

static int create_plain(void *context, const char *name)
{
    struct plain_file *file = context;
    file->descriptor = openat(file->directory, name, CREATE_NEW, OWNER_ONLY);
    return file->descriptor < 0 ? -errno : 0;
}

int path_pattern_create_file(const char *pattern, struct path_owner owner, char path[PATH_MAX])
{
    struct plain_file file = {path_pattern_open_directory(pattern, owner), -1};
    path[0] = '\0';
    if (file.directory < 0)
        return file.directory;
    const int error = try_names(pattern, owner, file.directory, create_plain, &file, path);
    close(file.directory);
    if (error != 0)
        path[0] = '\0';
    return error != 0 ? error : file.descriptor;
}

/* A number may come at `extension`, once. */
static bool matches_from(const char *pattern, const char *extension, const char *name)
{
    static const char digits[] = "0123456789";
    for (;; pattern++, name++) {
        if (pattern == extension && name[0] == '-' && strspn(name + 1, digits) > 0 &&
            matches_from(pattern, pattern - 1, name + 1 + strspn(name + 1, digits)))
            return true;
        if (is_placeholder(pattern) && *++pattern != '%')
            break;
        if (*pattern != *name || *name == '\0')
            return *pattern == *name;
    }
    const size_t longest = *pattern == 'p' ? strspn(name, digits) : strlen(name);
    for (size_t length = 1; length <= longest; length++) {
        if (matches_from(pattern + 1, extension, name + length))
            return true;
    }
    return false;
}

bool path_pattern_matches(const char *pattern, const char *name)
{
    return matches_from(strrchr(pattern, '/') + 1, extension_of(pattern), name);
}

bool trace_part_name(char part[NAME_MAX + 1], const char *trace_name, unsigned number)
{
    if (number == 0)
        return snprintf(part, NAME_MAX + 1, "%s", trace_name) <= NAME_MAX;
    return snprintf(part, NAME_MAX + 1, "%s.%u", trace_name, number) <= NAME_MAX;
}
