#include "writer/core/facts.h"

#include "writer/core/clock.h"
#include "writer/core/definitions.h"
#include "writer/core/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    MAX_COMMAND_LINE = 32 << 10
};

/* Read by the drain thread, because only its descriptors are safe from the host. */
static char command_line[MAX_COMMAND_LINE + 2];
static size_t command_line_size;
static char boot_id[40];

void probes_open(struct probes *probes)
{
    probes->process = open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
    probes->stat = openat(probes->process, "stat", O_RDONLY | O_CLOEXEC);
    /* Our own thread's view, which outlasts the main thread. */
    probes->status = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    probes->cgroup = cgroup_open(probes->process);
    command_line_size =
        read_text_file(probes->process, "cmdline", command_line, sizeof command_line);
    read_text_file(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot_id, sizeof boot_id);
}

static int64_t status_bytes(const char *status, const char *field)
{
    const char *line = strstr(status, field);
    return line == NULL ? -1 : strtoll(line + strlen(field), NULL, 10) * 1024;
}

void probes_read_status(const struct probes *probes, int64_t values[STATUS_VALUE_COUNT])
{
    char status[8192];
    read_text(probes->status, status, sizeof status);
    values[STATUS_TIME] = clock_ns(CLOCK_MONOTONIC);
    values[STATUS_WALL_TIME] = clock_ns(CLOCK_REALTIME);
    values[STATUS_RESIDENT] = status_bytes(status, "\nVmRSS:");
    values[STATUS_PEAK_RESIDENT] = status_bytes(status, "\nVmHWM:");
    values[STATUS_CGROUP_USAGE] = cgroup_read(probes->cgroup.usage);
    values[STATUS_CGROUP_LIMIT] = cgroup_read(probes->cgroup.limit);
}

static void define(struct record record, const char *text, size_t size)
{
    record.text = text;
    record.text_size = (uint32_t)(size < RECORD_MAX_TEXT ? size : RECORD_MAX_TEXT);
    record.cut = record.cut || size > RECORD_MAX_TEXT;
    definitions_append(&record);
}

static void define_arguments(void)
{
    enum {
        MAX_ARGUMENTS = 1024
    };
    const size_t end = command_line_size < MAX_COMMAND_LINE ? command_line_size : MAX_COMMAND_LINE;
    int64_t index = 0;
    for (size_t at = 0; at < end && index < MAX_ARGUMENTS; index++) {
        const size_t size = strnlen(command_line + at, end - at);
        const size_t next = at + size + 1;
        const bool is_last = next >= end || index + 1 == MAX_ARGUMENTS;
        define((struct record){.kind = RECORD_ARGUMENT,
                               .values = &index,
                               .value_count = 1,
                               .cut = is_last && next < command_line_size},
               command_line + at, size);
        at = next;
    }
}

void facts_define(const struct settings *settings, pid_t parent, int64_t start_time)
{
    const unsigned flags =
        settings->process_flags |
        (atomic_load(&the_recording()->uses_cycles) ? PROCESS_CYCLE_COUNTER : 0) |
        (settings->blocks_when_full ? PROCESS_BLOCKS_WHEN_FULL : 0) |
        (settings->max_size != 0 ? PROCESS_FLIGHT_RECORDER : 0);
    const int64_t values[PROCESS_VALUE_COUNT] = {
        [PROCESS_PID] = getpid(),
        [PROCESS_PARENT_PID] = parent,
        [PROCESS_START_TIME] = start_time,
        [PROCESS_START_WALL_TIME] =
            clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_MONOTONIC) - start_time),
        [PROCESS_FLAGS] = flags,
        [PROCESS_ALLOC_MODE] = settings->alloc_mode,
    };
    const char *program = program_invocation_short_name;
    define((struct record){.kind = RECORD_PROCESS,
                           .values = values,
                           .value_count = PROCESS_VALUE_COUNT},
           program, strlen(program));
    struct utsname system;
    if (uname(&system) == 0)
        define((struct record){.kind = RECORD_HOST}, system.nodename, strlen(system.nodename));
    if (boot_id[0] != '\0')
        define((struct record){.kind = RECORD_BOOT}, boot_id, strcspn(boot_id, "\n"));
    define_arguments();
}
