#include "analyzer/cli/commands.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/symbols/demangle/filter.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int filter_standard_input(struct symbol_filter *filter)
{
    char text[64 * 1024];
    ssize_t size;
    while ((size = read(STDIN_FILENO, text, sizeof text)) > 0) {
        filter_write(filter, text, (size_t)size);
        if (!command_flush())
            break;
    }
    if (size < 0)
        command_say("standard input: %s", strerror(errno));
    filter_end_text(filter);
    return size < 0 ? EXIT_UNUSABLE : EXIT_DONE;
}

static int filter_text(struct resolver_module *module, struct operands symbols)
{
    if (module && resolver_problem(module)) {
        command_say("%s", resolver_problem(module));
        return EXIT_UNUSABLE;
    }
    struct symbol_filter *filter = filter_new(module, stdout);
    for (int i = 0; i < symbols.count; i++) {
        filter_write(filter, symbols.words[i], strlen(symbols.words[i]));
        filter_write(filter, "\n", 1);
    }
    const int status = symbols.count ? EXIT_DONE : filter_standard_input(filter);
    filter_free(filter);
    return status;
}

int command_demangle(int argc, char **argv)
{
    const char *binary = NULL;
    const struct command_option options[] = {
        {"binary", 'b', "FILE", .text = &binary,
         .help = "add each function's file and line, from this program, library or object"},
        SYMBOL_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "demangle",
        .operands = "[SYMBOL...]",
        .description = "Prints the source names of C++, Rust and OCaml symbols. With no SYMBOL it "
                       "copies standard input, such as the output of nm, objdump, perf or ocamlopt "
                       "-dcmm, and changes only the symbols in it.",
        .options = options,
    };
    const struct operands symbols = command_parse(&syntax, argc, argv);
    struct resolver *resolver = resolver_new(inputs_symbol_options);
    const int status =
        filter_text(binary ? resolver_module(resolver, binary, NULL) : NULL, symbols);
    resolver_free(resolver);
    return status;
}
