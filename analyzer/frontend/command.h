/* What every command shares: its description, its options, its help and its exit status. */
#ifndef ANALYZER_FRONTEND_COMMAND_H
#define ANALYZER_FRONTEND_COMMAND_H

#include "format/error.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

enum exit_status {
    EXIT_DONE = 0,     /* perhaps with warnings */
    EXIT_FINDING = 1,  /* a gate failed, or `check` found damage */
    EXIT_UNUSABLE = 2, /* bad usage, no usable input, or the output could not be written */
};

/* Exactly one of `flag`, `text`, `number` and `choice` says where the option's value goes. */
struct command_option {
    const char *name;       /* without the dashes; NULL ends the table */
    char letter;            /* 0 for none */
    const char *value_name; /* for the help of a text or a number: "DIR" */
    const char *help;       /* one phrase, with the default */
    bool *flag;
    const char **text;
    int64_t *number;            /* not negative */
    int *choice;                /* an index into `choices` */
    const char *const *choices; /* ends with NULL */
    const char **suffix;        /* of a choice such as `arg:KEY`: what was typed after the colon */
};

struct command_syntax {
    const char *name;        /* "top" */
    const char *operands;    /* what follows the options in the usage line: "INPUT..." */
    const char *description; /* for --help; it is wrapped, and "\n" starts a new line */
    const struct command_option *options; /* NULL for none */
    const char *missing; /* the usage error when there is no operand; NULL if none is needed */
    bool options_first;  /* the first operand ends the options, as for a command to run */
    void (*print_more_help)(FILE *out); /* after the options; may be NULL */
};

struct operands {
    char **words; /* ends with NULL */
    int count;
};

/* Stores the options and returns the rest. Exits after --help or a usage error. */
struct operands command_parse(const struct command_syntax *syntax, int argc, char **argv);

/* Prints the complaint, the usage line and where to find help; returns EXIT_UNUSABLE. */
int command_usage_error(const struct command_syntax *syntax, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* One line on standard error, after "passtrace: ", with any bytes in it made inert. */
void command_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void command_vsay(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* False if any write to standard output has failed; command_finish() then says why. */
bool command_flush(void);

/* Flushes standard output. Returns `status`, or says why not and returns EXIT_UNUSABLE. */
int command_finish(int status);

/* Says the error; returns EXIT_UNUSABLE. */
int command_fail(const struct error *error);

#endif
