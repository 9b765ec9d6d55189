#include "analyzer/disasm/objdump.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or an errno. */
static int spawn(pid_t *child, const char *program, const char *path,
                 const struct function_symbol *function, int output)
{
    char start[48];
    char stop[48];
    snprintf(start, sizeof start, "--start-address=0x%" PRIx64, function->file_address);
    snprintf(stop, sizeof stop, "--stop-address=0x%" PRIx64,
             function->file_address + function->size);
    char *section = function->section ? memory_format("--section=%s", function->section) : NULL;
    /* So that the name is neither an option nor an @file of options. */
    char *file = memory_format("%s%s", *path == '/' ? "" : "./", path);
    const char *const words[] = {program, "-drz", "--no-show-raw-insn", start, stop, file,
                                 section, NULL};

    /* objdump too would ask the debuginfod servers. */
    ARRAY(char *) variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "DEBUGINFOD_URLS=", strlen("DEBUGINFOD_URLS=")) != 0)
            ARRAY_PUSH(&variables, *variable);
    ARRAY_PUSH(&variables, NULL);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    const int failure =
        posix_spawnp(child, program, &actions, NULL, (char *const *)words, variables.items);
    posix_spawn_file_actions_destroy(&actions);
    ARRAY_FREE(&variables);
    free(file);
    free(section);
    return failure;
}

static void take_line(instruction_list *code, char *line, uint64_t function_end)
{
    char *rest;
    const uint64_t address = strtoull(line, &rest, 16);
    if (rest == line || *rest != ':')
        return;
    if (strncmp(rest, ": R_", 4) == 0 && code->count && !ARRAY_LAST(code)->relocation) {
        ARRAY_LAST(code)->relocation = memory_format("%s", rest + 2);
        ARRAY_LAST(code)->relocation_address = address;
    } else if (rest[1] == '\t') {
        if (code->count)
            ARRAY_LAST(code)->end = address;
        for (char *tab = rest; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        ARRAY_PUSH(code, (struct instruction){.address = address,
                                              .end = function_end,
                                              .text = memory_format("%s", rest + 2)});
    }
}

bool objdump_function(const char *path, const struct function_symbol *function,
                      instruction_list *code, struct error *error)
{
    const char *program = getenv("OBJDUMP");
    if (!program || !*program)
        program = "objdump";
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot run %s: %s", program, strerror(errno));
    pid_t child = 0;
    FILE *output = fdopen(ends[0], "r");
    const int failure = output ? spawn(&child, program, path, function, ends[1]) : errno;
    close(ends[1]);
    if (failure || !output) {
        (void)(output ? fclose(output) : close(ends[0]));
        return error_set(error, "cannot run %s: %s; install binutils, or set OBJDUMP", program,
                         strerror(failure));
    }
    char complaint[256] = "it printed no code, as for a debug file";
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, output) > 0;) {
        line[strcspn(line, "\n")] = 0;
        if (strncmp(line, program, strlen(program)) == 0)
            snprintf(complaint, sizeof complaint, "%s", line);
        take_line(code, line, function->file_address + function->size);
    }
    free(line);
    fclose(output);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return (status == 0 && code->count) ||
           error_set(error, "%s: %s could not disassemble it: %s", path, program, complaint);
}

void instructions_free(instruction_list *code)
{
    for (size_t i = 0; i < code->count; i++) {
        free(code->items[i].text);
        free(code->items[i].relocation);
    }
    ARRAY_FREE(code);
}
