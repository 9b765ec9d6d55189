#include "analyzer/cli/ctl/targets.h"

#include "analyzer/base/memory.h"
#include "analyzer/collector/ctl_link.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool is_ring_name(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix != NULL && strcmp(suffix, RING_SUFFIX) == 0;
}

/* Takes over `ring`. */
static void add(struct ctl_targets *targets, char *ring)
{
    char *trace = memory_copy_text(ring, strlen(ring) - strlen(RING_SUFFIX));
    ARRAY_PUSH(&targets->list, (struct ctl_target){ring, trace});
}

static int is_ring_entry(const struct dirent *entry)
{
    return is_ring_name(entry->d_name);
}

static bool add_directory(struct ctl_targets *targets, const char *path, struct error *error)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_ring_entry, versionsort);
    if (count < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        add(targets, memory_format("%s%s%s", path, slash, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    targets->is_directory = true;
    return true;
}

bool ctl_targets_find(const char *operand, struct ctl_targets *targets, struct error *error)
{
    enum {
        PID_DIGITS = 9
    };
    *targets = (struct ctl_targets){0};
    struct stat status;
    const int missing = stat(operand, &status) == 0 ? 0 : errno;
    if (missing == 0 && S_ISDIR(status.st_mode))
        return add_directory(targets, operand, error);
    const size_t digits = strspn(operand, "0123456789");
    if (missing != 0 && digits > 0 && digits <= PID_DIGITS && operand[digits] == '\0') {
        char *ring = ctl_ring_of_process((pid_t)strtol(operand, NULL, 10), error);
        if (ring != NULL)
            add(targets, ring);
        return ring != NULL;
    }
    add(targets, memory_format("%s%s", operand, is_ring_name(operand) ? "" : RING_SUFFIX));
    return missing == 0 || access(targets->list.items[0].ring, F_OK) == 0 ||
           error_set(error, "%s: %s", operand, strerror(missing));
}

void ctl_targets_free(struct ctl_targets *targets)
{
    for (size_t i = 0; i < targets->list.count; i++) {
        free(targets->list.items[i].ring);
        free(targets->list.items[i].trace);
    }
    ARRAY_FREE(&targets->list);
}
