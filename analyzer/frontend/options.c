/* Parses a command's options, and writes its help, from one table.
 * scripts/write_reference.py and the completion scripts read that help. */
#include "analyzer/frontend/command.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPTIONS = 32,
    HELP_WIDTH = 80,
    HELP_INDENT = 28,
    OPERAND_KEY = 1,      /* getopt's, when it is asked to keep the order */
    FIRST_LONG_KEY = 256, /* above every letter */
};

struct phrase {
    char text[160];
};

static const struct command_option help_option = {
    .name = "help", .letter = 'h', .help = "show this help"};

static struct phrase joined(const char *const *words, const char *separator)
{
    struct phrase phrase = {{0}};
    for (const char *const *word = words; *word; word++) {
        const size_t used = strlen(phrase.text);
        snprintf(phrase.text + used, sizeof phrase.text - used, "%s%s",
                 word == words ? "" : separator, *word);
    }
    return phrase;
}

/* The cursor is at `indent` already. */
static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text) {
        const int size = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + size > HELP_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", size, text);
        text += size;
        if (*text == '\n')
            column = printf("\n%*s", indent, "") - 1;
        if (*text)
            text++;
    }
    putchar('\n');
}

static void print_option(const struct command_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s", option->name);
    if (option->choices)
        column += printf(" %s", joined(option->choices, "|").text);
    else if (option->value_name)
        column += printf(" %s", option->value_name);
    if (column + 2 > HELP_INDENT) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_INDENT - column, "");
    print_wrapped(option->help, HELP_INDENT);
}

static void print_usage(FILE *out, const struct command_syntax *syntax)
{
    fprintf(out, "Usage: passtrace %s %s%s\n", syntax->name, syntax->options ? "[OPTION]... " : "",
            syntax->operands);
}

static void print_help(const struct command_syntax *syntax)
{
    print_usage(stdout, syntax);
    putchar('\n');
    print_wrapped(syntax->description, 0);
    puts("\nOptions:");
    for (const struct command_option *option = syntax->options; option && option->name; option++)
        print_option(option);
    print_option(&help_option);
    if (syntax->print_more_help) {
        putchar('\n');
        syntax->print_more_help(stdout);
    }
}

int command_usage_error(const struct command_syntax *syntax, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    command_vsay(format, arguments);
    va_end(arguments);
    print_usage(stderr, syntax);
    fprintf(stderr, "Try 'passtrace %s --help'.\n", syntax->name);
    return EXIT_UNUSABLE;
}

static void store_number(const struct command_syntax *syntax, const struct command_option *option,
                         const char *value)
{
    char *end;
    errno = 0;
    *option->number = strtoimax(value, &end, 10);
    if (end == value || *end || errno || *option->number < 0)
        exit(command_usage_error(syntax, "--%s takes a whole number, 0 or more, not '%s'",
                                 option->name, value));
}

static void store_choice(const struct command_syntax *syntax, const struct command_option *option,
                         const char *value)
{
    for (int i = 0; option->choices[i]; i++) {
        const char *word = option->choices[i];
        const char *colon = option->suffix ? strchr(word, ':') : NULL;
        const size_t fixed = colon ? (size_t)(colon - word) + 1 : 0;
        if (colon ? strncmp(value, word, fixed) == 0 : strcmp(value, word) == 0) {
            *option->choice = i;
            if (colon)
                *option->suffix = value + fixed;
            return;
        }
    }
    exit(command_usage_error(syntax, "--%s takes one of %s, not '%s'", option->name,
                             joined(option->choices, ", ").text, value));
}

static void store(const struct command_syntax *syntax, const struct command_option *option,
                  const char *value)
{
    if (option == &help_option) {
        print_help(syntax);
        exit(command_finish(EXIT_DONE));
    }
    if (option->flag)
        *option->flag = true;
    else if (option->text)
        *option->text = value;
    else if (option->number)
        store_number(syntax, option, value);
    else
        store_choice(syntax, option, value);
}

/* A command's options as getopt_long() wants them. */
struct getopt_tables {
    const struct command_option *options[MAX_OPTIONS];
    struct option long_options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
    int count;
};

static void add_option(struct getopt_tables *tables, const struct command_option *option)
{
    assert(tables->count < MAX_OPTIONS);
    const bool has_value = option->text || option->number || option->choice;
    tables->options[tables->count] = option;
    tables->long_options[tables->count] = (struct option){
        .name = option->name,
        .has_arg = has_value ? required_argument : no_argument,
        .val = FIRST_LONG_KEY + tables->count,
    };
    tables->count++;
    if (option->letter) {
        char *end = strchr(tables->letters, '\0');
        end[0] = option->letter;
        end[1] = has_value ? ':' : '\0';
    }
}

static const struct command_option *find_option(const struct getopt_tables *tables, int key)
{
    for (int i = 0; i < tables->count; i++)
        if (key == FIRST_LONG_KEY + i || (key && key == tables->options[i]->letter))
            return tables->options[i];
    return NULL;
}

static int refuse_option(const struct command_syntax *syntax, const struct getopt_tables *tables,
                         int key, const char *word)
{
    const struct command_option *option = find_option(tables, optopt);
    if (option)
        return command_usage_error(syntax, "--%s %s", option->name,
                                   key == ':' ? "needs a value" : "takes no value");
    if (optopt)
        return command_usage_error(syntax, "%s has no option '-%c'", syntax->name, optopt);
    return command_usage_error(syntax, "%s has no option '%s'", syntax->name, word);
}

struct operands command_parse(const struct command_syntax *syntax, int argc, char **argv)
{
    struct getopt_tables tables = {.letters = {syntax->options_first ? '+' : '-', ':'}};
    for (const struct command_option *option = syntax->options; option && option->name; option++)
        add_option(&tables, option);
    add_option(&tables, &help_option);

    /* Operands are gathered in the part of argv that getopt has passed. */
    struct operands operands = {.words = argv + 1};
    int key;
    optind = 0;
    while ((key = getopt_long(argc, argv, tables.letters, tables.long_options, NULL)) != -1) {
        char *word = argv[optind - 1];
        const struct command_option *option = find_option(&tables, key);
        /* SQL may begin with a comment, and no option's name holds a blank. */
        const bool is_comment =
            key == '?' && !optopt && !syntax->options_first && strpbrk(word, " \t\n") != NULL;
        if (option)
            store(syntax, option, optarg);
        else if (key == OPERAND_KEY || is_comment)
            operands.words[operands.count++] = word;
        else
            exit(refuse_option(syntax, &tables, key, word));
    }
    while (optind < argc)
        operands.words[operands.count++] = argv[optind++];
    operands.words[operands.count] = NULL;
    if (operands.count == 0 && syntax->missing)
        exit(command_usage_error(syntax, "%s", syntax->missing));
    return operands;
}
