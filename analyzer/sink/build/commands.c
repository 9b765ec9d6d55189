#include "analyzer/sink/build/commands.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/shell.h"
#include "analyzer/sink/build/tools.h"

#include <string.h>

struct program {
    uint32_t upid;
    int64_t start_ts;
    int64_t end_ts;
    bool has_executed;
    struct tool_use use;
    char *line; /* names a command that no maker does */
    struct program *starter;
    const struct program *namer; /* the maker, itself or below it, that tells what it is for */
    bool starts_commands;
    struct program *command; /* its first program; NULL if it is in none */
};

/* Of `sh -c SCRIPT`, the script, without the `cd DIR &&` that CMake puts first. */
static char *line_of(const struct sink_process *process)
{
    const char *const *words = process->arguments;
    const size_t size = process->argument_count == 3 ? strlen(words[0]) : 0;
    if (size < 2 || strcmp(words[0] + size - 2, "sh") != 0 || strcmp(words[1], "-c") != 0)
        return process->argument_count > 0 ? shell_join(words, process->argument_count)
                                           : memory_format("(unknown)");
    const char *rest = strncmp(words[2], "cd ", 3) == 0 ? strstr(words[2], " && ") : NULL;
    return memory_format("%s", rest != NULL ? rest + strlen(" && ") : words[2]);
}

void commands_add(struct commands *commands, uint32_t upid, const struct sink_process *process)
{
    if (process->start_ts < 0 || process->end_ts < process->start_ts)
        return;
    struct program program = {
        .upid = upid,
        .start_ts = process->start_ts,
        .end_ts = process->end_ts,
        .has_executed = process->ending != NULL && strcmp(process->ending, "executed") == 0,
        .use = tool_use_of(process->arguments, process->argument_count),
    };
    program.line = program.use.name == NULL ? line_of(process) : NULL;
    ARRAY_PUSH(&commands->programs, program);
    map_add(&commands->places_by_upid, upid, commands->programs.count);
}

static struct program *find(const struct commands *commands, uint32_t upid)
{
    const uint64_t place = map_get(&commands->places_by_upid, upid);
    return place != 0 ? &commands->programs.items[place - 1] : NULL;
}

void commands_link(struct commands *commands, uint32_t upid, uint32_t starter)
{
    struct program *program = find(commands, upid);
    if (program != NULL)
        program->starter = find(commands, starter);
}

static int compare_starts(const void *left, const void *right)
{
    const struct program *a = *(const struct program *const *)left;
    const struct program *b = *(const struct program *const *)right;
    return a->start_ts != b->start_ts ? (a->start_ts < b->start_ts ? -1 : 1) : (a > b) - (a < b);
}

/* Between `fork` and `exec` a process still has its parent's command line. */
static bool is_copy(const struct program *program)
{
    return program->has_executed && program->line != NULL && program->starter->line != NULL &&
           strcmp(program->line, program->starter->line) == 0;
}

/* All that it started has been through here. Whatever a maker starts is a part of its work. */
static void settle_role(struct program *program)
{
    struct program *starter = program->starter;
    if (program->use.name != NULL)
        program->namer = program;
    if (program->use.kind == TOOL_MAKER)
        program->starts_commands = false;
    else if (program->use.kind == TOOL_RUNNER || starter == NULL)
        program->starts_commands = true;
    if (starter == NULL)
        return;
    starter->starts_commands |= program->starts_commands ||
                                (program->namer != NULL && starter->namer != NULL &&
                                 strcmp(program->namer->use.name, starter->namer->use.name) != 0);
    if (program->namer != NULL)
        starter->namer = program->namer;
}

static void join_command(struct program *program)
{
    struct program *command = program->starter != NULL ? program->starter->command : NULL;
    if (command == NULL && !program->starts_commands &&
        (program->starter == NULL || !is_copy(program)))
        command = program;
    program->command = command;
    if (command != NULL && program->end_ts > command->end_ts)
        command->end_ts = program->end_ts;
}

/* NULL if only its command line tells what it is. */
static const char *target_of(const struct program *command)
{
    return command->namer != NULL ? command->namer->use.name : command->use.response_file;
}

void commands_store_chain(struct store *store, const chain_jobs *chain, bool is_inferred)
{
    for (size_t index = 0; index < chain->count; index++) {
        const struct chain_job *job = &chain->items[index];
        STORE_INSERT(store, "_critical_job", cell_id(job->upid), cell_integer((int64_t)index + 1),
                     cell_text(job->name), cell_integer(job->start),
                     cell_integer(job->end - job->start), cell_integer(is_inferred));
    }
}

static void store_program(struct store *store, const struct program *program, chain_jobs *jobs)
{
    const struct program *command = program->command;
    STORE_RUN(store, "UPDATE _process SET command_upid = ?, target = ? WHERE upid = ?",
              cell_id(command->upid), cell_text(target_of(command)), cell_id(program->upid));
    if (program != command)
        return;
    const struct tool_use *use = command->namer != NULL ? &command->namer->use : &command->use;
    const char *name = target_of(command) != NULL ? target_of(command) : command->line;
    STORE_INSERT(store, "_command", cell_id(command->upid), cell_text(name), cell_text(use->source),
                 cell_text(use->output));
    ARRAY_PUSH(jobs, (struct chain_job){command->start_ts, command->end_ts, name, command->upid});
}

static void store_commands(struct commands *commands, struct store *store)
{
    const size_t count = commands->programs.count;
    struct program **by_start = (struct program **)memory_zeroed(count, sizeof(struct program *));
    for (size_t index = 0; index < count; index++)
        by_start[index] = &commands->programs.items[index];
    qsort((void *)by_start, count, sizeof(struct program *), compare_starts);
    for (size_t index = count; index-- > 0;)
        settle_role(by_start[index]);
    for (size_t index = 0; index < count; index++)
        join_command(by_start[index]);
    chain_jobs jobs = {0};
    for (size_t index = 0; index < count; index++)
        if (by_start[index]->command != NULL)
            store_program(store, by_start[index], &jobs);
    chain_infer(&jobs);
    commands_store_chain(store, &jobs, true);
    ARRAY_FREE(&jobs);
    free((void *)by_start);
}

void commands_finish(struct commands *commands, struct store *store)
{
    bool is_build = false;
    for (size_t index = 0; index < commands->programs.count; index++)
        is_build |= commands->programs.items[index].use.kind != TOOL_OTHER;
    if (is_build)
        store_commands(commands, store);
    for (size_t index = 0; index < commands->programs.count; index++) {
        tool_use_free(&commands->programs.items[index].use);
        free(commands->programs.items[index].line);
    }
    ARRAY_FREE(&commands->programs);
    map_free(&commands->places_by_upid);
}
