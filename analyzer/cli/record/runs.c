#include "analyzer/cli/record/runs.h"

#include "analyzer/base/memory.h"
#include "analyzer/frontend/command.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "run-"

enum {
    MOST_DIGITS = 9
};

bool record_run_open(struct record_directory *run, const struct record_directory *parent,
                     int64_t number, struct error *error)
{
    const bool has_slash = parent->name[strlen(parent->name) - 1] == '/';
    char *name =
        memory_format("%s%s" PREFIX "%" PRId64, parent->name, has_slash ? "" : "/", number);
    const bool opened = record_directory_open(run, name, false, error);
    free(name);
    return opened;
}

/* 0 after the last, and then it starts over. A link leads to what is not ours to remove. */
static int64_t next_number(const struct record_directory *parent)
{
    for (const struct dirent *entry; (entry = readdir(parent->stream));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
            continue;
        const char *digits = entry->d_name + strlen(PREFIX);
        const size_t count = strspn(digits, "0123456789");
        struct stat status;
        if (count > 0 && count <= MOST_DIGITS && digits[0] != '0' && !digits[count] &&
            fstatat(dirfd(parent->stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISDIR(status.st_mode))
            return strtol(digits, NULL, 10);
    }
    rewinddir(parent->stream);
    return 0;
}

int64_t record_runs_last(const struct record_directory *parent)
{
    int64_t last = 0;
    for (int64_t number; (number = next_number(parent));) {
        if (number < last)
            continue;
        struct record_directory run;
        struct error error;
        /* One that cannot be entered may hold some. */
        if (!record_run_open(&run, parent, number, &error) || record_directory_has_traces(&run))
            last = number;
        record_directory_close(&run, false);
    }
    return last;
}

bool record_runs_are_in_use(const struct record_directory *parent)
{
    bool is_used = false;
    for (int64_t number; (number = next_number(parent));) {
        struct record_directory run;
        struct error error;
        is_used |=
            record_run_open(&run, parent, number, &error) && record_directory_is_in_use(&run);
        record_directory_close(&run, false);
    }
    return is_used;
}

void record_runs_remove(const struct record_directory *parent, int64_t spared)
{
    for (int64_t number; (number = next_number(parent));) {
        if (number == spared)
            continue;
        struct record_directory run;
        struct error error;
        if (record_run_open(&run, parent, number, &error)) {
            record_directory_remove_earlier(&run);
            rmdir(run.name);
        } else {
            command_fail(&error);
        }
        record_directory_close(&run, false);
    }
}
