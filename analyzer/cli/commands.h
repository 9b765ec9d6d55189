/* The commands of `passtrace`. */
#ifndef ANALYZER_CLI_COMMANDS_H
#define ANALYZER_CLI_COMMANDS_H

#include "analyzer/frontend/command.h"

/* In the order of --help: NAME, and its summary. */
#define EACH_COMMAND(ROW)                                                      \
    ROW(record, "run a command, and record it and its children")               \
    ROW(ctl, "pause, resume, tune or snapshot a process that is recording")    \
    ROW(report, "show the pass tree: where the time and the memory went")      \
    ROW(top, "rank names, details or code by cost")                            \
    ROW(diff, "show what changed between two runs, and fail on growth")        \
    ROW(compare, "run two commands in turns until it is sure which is slower") \
    ROW(tui, "browse in the terminal")                                         \
    ROW(sql, "run a SQL query")                                                \
    ROW(import, "load traces and profiles into a SQLite database")             \
    ROW(export, "write a flame graph, Chrome JSON, stacks, pprof or tables")   \
    ROW(symbolize, "save the names of traces' functions beside them")          \
    ROW(demangle, "turn compiled names in any text into source names")         \
    ROW(disasm, "show a function's machine code between its source lines")     \
    ROW(check, "verify traces")                                                \
    ROW(dump, "print a trace's events, one to a line")                         \
    ROW(recover, "fold leftover ring files into their traces")

/* command_NAME() gets the words from the command's name on, and returns the exit status. */
#define COMMAND_DECLARATION(name, summary) int command_##name(int argc, char **argv);
EACH_COMMAND(COMMAND_DECLARATION)

#endif
