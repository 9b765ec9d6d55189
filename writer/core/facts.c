#include "writer/core/facts.h"

#include "writer/core/definitions.h"
#include "writer/core/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    MAX_COMMAND_LINE = 32 << 10
};

static char program[NAME_MAX + 1];
static char command_line[MAX_COMMAND_LINE + 2];
static size_t command_line_size;

const char *facts_program(void)
{
    if (program[0] == '\0' && program_invocation_short_name != NULL)
        memcpy(program, program_invocation_short_name,
               strnlen(program_invocation_short_name, sizeof program - 1));
    return program;
}

/* Before main, which may be long before the first start. */
__attribute__((constructor)) static void keep_program(void)
{
    facts_program();
}

void facts_read_command_line(void)
{
    if (command_line_size == 0)
        command_line_size =
            read_text_file(AT_FDCWD, "/proc/self/cmdline", command_line, sizeof command_line);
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

void facts_define(const struct settings *settings, pid_t parent, int64_t fork_time)
{
    const struct ring_control *control = the_control();
    const int64_t earlier = fork_time != 0 ? control->start_time - fork_time : 0;
    const unsigned flags =
        settings->process_flags |
        (atomic_load(&the_recording()->uses_cycles) ? PROCESS_CYCLE_COUNTER : 0) |
        (settings->blocks_when_full ? PROCESS_BLOCKS_WHEN_FULL : 0) |
        (settings->max_size != 0 ? PROCESS_FLIGHT_RECORDER : 0);
    const int64_t values[PROCESS_VALUE_COUNT] = {
        [PROCESS_PID] = atomic_load(&the_recording()->process),
        [PROCESS_PARENT_PID] = parent,
        [PROCESS_START_TIME] = control->start_time - earlier,
        [PROCESS_START_WALL_TIME] = control->start_wall_time - earlier,
        [PROCESS_FLAGS] = flags,
        [PROCESS_ALLOC_MODE] = settings->alloc_mode,
    };
    define((struct record){.kind = RECORD_PROCESS,
                           .values = values,
                           .value_count = PROCESS_VALUE_COUNT},
           facts_program(), strlen(facts_program()));
    struct utsname system;
    if (uname(&system) == 0)
        define((struct record){.kind = RECORD_HOST}, system.nodename, strlen(system.nodename));
    if (control->boot_id[0] != '\0')
        define((struct record){.kind = RECORD_BOOT}, control->boot_id,
               strcspn(control->boot_id, "\n"));
    define_arguments();
}
