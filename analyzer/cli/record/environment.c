#include "analyzer/cli/record/environment.h"

#include "analyzer/base/executable.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/units.h"
#include "analyzer/collector/collector.h"
#include "analyzer/frontend/command.h"
#include "format/program_file.h"
#include "format/quantity.h"
#include "format/ring.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The loader splits LD_PRELOAD at spaces and colons and expands $LIB and the like, with no way to
 * escape any of them. */
static bool loader_takes(const char *path)
{
    return !strpbrk(path, " :$");
}

static bool make_link(struct record_environment *environment, const char *library,
                      struct error *error)
{
    /* Not in TMPDIR, which may have the same fault. Open to children that change their user. */
    char directory[] = P_tmpdir "/passtrace-XXXXXX";
    if (mkdtemp(directory)) {
        environment->link = memory_format("%s/" PRELOAD_NAME, directory);
        if (chmod(directory, 0711) == 0 && symlink(library, environment->link) == 0)
            return true;
    }
    return error_set(error, "%s: LD_PRELOAD cannot hold this path, nor can %s hold a link: %s",
                     library, P_tmpdir, strerror(errno));
}

/* Takes over `value`. */
static bool set_variable(const char *name, char *value, struct error *error)
{
    const bool done =
        setenv(name, value, true) == 0 || error_set(error, "%s: %s", name, strerror(errno));
    free(value);
    return done;
}

static bool preload(struct record_environment *environment, const char *library,
                    struct error *error)
{
    if (access(library, R_OK) != 0)
        return error_set(error, "%s: cannot read the preload library: %s", library,
                         strerror(errno));
    if (!loader_takes(library) && !make_link(environment, library, error))
        return false;
    const char *ours = environment->link ? environment->link : library;
    const char *theirs = getenv("LD_PRELOAD");
    char *both = theirs ? memory_format("%s:%s", ours, theirs) : memory_format("%s", ours);
    return set_variable("LD_PRELOAD", both, error);
}

static char *file_pattern(const char *directory)
{
    static const char file[] = "/%n-%p.passtrace";
    char *pattern = memory_zeroed(2 * strlen(directory) + sizeof file, 1);
    char *end = pattern;
    for (; *directory; directory++) {
        if (*directory == '%')
            *end++ = '%';
        *end++ = *directory;
    }
    memcpy(end, file, sizeof file);
    return pattern;
}

bool record_environment_aim(const char *directory, struct error *error)
{
    return set_variable("PASSTRACE_FILE", file_pattern(directory), error);
}

bool record_environment_time(const char *cpu, const char *waits, struct error *error)
{
    return set_variable("PASSTRACE_CPU", memory_format("%s", cpu), error) &&
           set_variable("PASSTRACE_WAITS", memory_format("%s", waits), error);
}

static bool check_size(const char *option, const char *text, uint64_t least, uint64_t most,
                       struct error *error)
{
    uint64_t size = 0;
    if (text && !quantity_size(text, &size))
        return error_set(error, "%s takes a whole number with K, M or G, such as 64M", option);
    if (text && (size < least || size > most))
        return error_set(error, "%s takes at %s %s", option, size < least ? "least" : "most",
                         readable_size((int64_t)(size < least ? least : most)).text);
    return true;
}

bool record_keeping_check(const struct record_keeping *keeping, struct error *error)
{
    const char *rules = keeping->trigger ? keeping->trigger : getenv("PASSTRACE_TRIGGER");
    const char *fault = rules ? trigger_rules_fault(rules) : NULL;
    if (fault)
        return error_set(error, "%s: %s", keeping->trigger ? "--trigger" : "PASSTRACE_TRIGGER",
                         fault);
    const uint64_t traces = keeping->max_size ? 1 : TRACES_PER_DIRECTORY;
    return check_size("--max-size", keeping->max_size, MIN_MAX_SIZE, INT64_MAX, error) &&
           check_size("--dir-max-size", keeping->dir_max_size, traces * MIN_MAX_SIZE, INT64_MAX,
                      error) &&
           check_size("--ring-size", keeping->ring_size, (uint64_t)RING_MIN_WORDS * 8,
                      (uint64_t)RING_MAX_WORDS * 8, error);
}

static bool set_if_given(const char *name, const char *value, struct error *error)
{
    return !value || set_variable(name, memory_format("%s", value), error);
}

bool record_environment_keep(const struct record_keeping *keeping, struct error *error)
{
    return set_if_given("PASSTRACE_TRIGGER", keeping->trigger, error) &&
           set_if_given("PASSTRACE_MAX_SIZE", keeping->max_size, error) &&
           set_if_given("PASSTRACE_DIR_MAX_SIZE", keeping->dir_max_size, error) &&
           set_if_given("PASSTRACE_RING_SIZE", keeping->ring_size, error);
}

bool record_environment_passes(bool is_wanted, struct error *error)
{
    return !is_wanted || set_variable("PASSTRACE_PASSES", memory_format("1"), error);
}

bool record_environment_paused(bool is_wanted, struct error *error)
{
    return !is_wanted || set_variable("PASSTRACE_PAUSED", memory_format("1"), error);
}

bool record_environment_set(struct record_environment *environment, const char *alloc_mode,
                            bool preloads, struct error *error)
{
    *environment = (struct record_environment){0};
    char *library = path_beside_executable("../lib/passtrace/" PRELOAD_NAME, error);
    const bool preloaded = library && (!preloads || preload(environment, library, error));
    free(library);

    const char *on_full = getenv("PASSTRACE_ON_FULL");
    if (!on_full || !*on_full)
        on_full = "block";
    return preloaded && set_variable("PASSTRACE_ALLOC", memory_format("%s", alloc_mode), error) &&
           set_variable("PASSTRACE_ON_FULL", memory_format("%s", on_full), error);
}

void record_environment_release(struct record_environment *environment, bool in_use)
{
    if (environment->link && !in_use) {
        unlink(environment->link);
        rmdir(dirname(environment->link));
    }
    free(environment->link);
}
