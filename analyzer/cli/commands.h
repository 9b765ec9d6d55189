/* The commands of `passtrace`. */
#ifndef ANALYZER_CLI_COMMANDS_H
#define ANALYZER_CLI_COMMANDS_H

#include "analyzer/frontend/command.h"

/* A row of the table in main.c. `run` gets the words from the command's name on. */
struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
};

int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_top(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_tui(int argc, char **argv);
int command_sql(int argc, char **argv);
int command_import(int argc, char **argv);
int command_export(int argc, char **argv);
int command_symbolize(int argc, char **argv);
int command_demangle(int argc, char **argv);
int command_disasm(int argc, char **argv);
int command_check(int argc, char **argv);
int command_dump(int argc, char **argv);
int command_recover(int argc, char **argv);

#endif
