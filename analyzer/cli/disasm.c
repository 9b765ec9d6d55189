#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/cli/commands.h"
#include "analyzer/disasm/find.h"
#include "analyzer/disasm/listing.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/measure_help.h"
#include "analyzer/query/code/stacks.h"

#include <inttypes.h>
#include <string.h>

/* What to mark the instructions with. */
struct marks {
    const char *trace; /* NULL for nothing */
    const struct measure *measure;
};

static void print_heading(FILE *out, struct resolver_module *module,
                          const struct function_symbol *function)
{
    const struct source_frame start = module_function_start(module, function);
    text_print(out, start.function);
    if (start.file) {
        fputs("  ", out);
        text_print(out, start.file);
        fprintf(out, ":%" PRIu32, start.line);
    }
    fputs("  ", out);
    text_print(out, function->symbol);
    fprintf(out, "  0x%" PRIx64 "\n", function->file_address);
}

static void print_row(const struct listing_row *row, const struct measure *measure)
{
    if (row->is_source) {
        text_print(stdout, basename(row->file));
        printf(":%" PRIu32 "%s", row->line, *row->text ? "  " : "");
    } else {
        printf("  %8" PRIx64 "  ", row->address);
    }
    text_print(stdout, row->text);
    if (row->cost || (row->companion_cost && measure == &measures[FIGURE_ALLOC_BYTES])) {
        printf("  <- %s%s ", row->estimated ? "about " : "",
               readable_in(measure->unit, row->cost).text);
        if (measure == &measures[FIGURE_ALLOC_BYTES])
            printf("in %s allocation%s", readable_exact(row->companion_cost).text,
                   plural(row->companion_cost));
        else
            fputs(measure->name, stdout);
    }
    putchar('\n');
}

static bool print_function(struct resolver_module *module, const struct function_symbol *function,
                           sqlite3 *db, const struct measure *measure, struct error *error)
{
    listing rows = {0};
    const struct function_symbol *cold = disasm_cold_part(module, function);
    const bool listed = listing_add(&rows, module, function, error) &&
                        (!cold || listing_add(&rows, module, cold, error)) &&
                        (!db || listing_annotate(&rows, module, db, measure, error));
    if (listed) {
        print_heading(stdout, module, function);
        for (size_t i = 0; i < rows.count; i++)
            print_row(&rows.items[i], measure);
        if (!module_function_start(module, function).file)
            command_say("%s has no source lines for it; build with -g", module_path(module));
    }
    listing_free(&rows);
    return listed;
}

static int print_functions(struct resolver_module *module, const function_list *found,
                           struct marks marks)
{
    const char *trace = marks.trace;
    char *inputs[] = {(char *)trace, NULL};
    sqlite3 *db =
        trace ? inputs_open((struct operands){inputs, 1},
                            stacks_tell_call_sites(marks.measure) ? NEED_STACKS : NEED_ROLL_UPS)
              : NULL;
    int status = trace && !db ? EXIT_UNUSABLE : EXIT_DONE;
    for (size_t i = 0; i < found->count && status == EXIT_DONE; i++) {
        struct error error;
        if (i)
            putchar('\n');
        if (!print_function(module, found->items[i], db, marks.measure, &error))
            status = command_fail(&error);
    }
    sqlite3_close(db);
    return status;
}

static int disassemble(struct resolver_module *module, const char *wanted, bool all,
                       struct marks marks)
{
    int status = EXIT_UNUSABLE;
    function_list found = disasm_find(module, wanted);
    if (resolver_problem(module)) {
        command_say("%s", resolver_problem(module));
    } else if (!found.count) {
        command_say("%s: no function is named %s; it may have been inlined or stripped",
                    module_path(module), wanted);
    } else if (found.count > 1 && !all) {
        command_say("%zu functions match %s; give the symbol or the address of one, or --all",
                    found.count, wanted);
        for (size_t i = 0; i < found.count; i++)
            print_heading(stderr, module, found.items[i]);
    } else {
        status = print_functions(module, &found, marks);
    }
    ARRAY_FREE(&found);
    return status;
}

int command_disasm(int argc, char **argv)
{
    const char *trace = NULL;
    const char *value = NULL;
    bool all = false;
    const struct command_option options[] = {
        {"trace", 0, "INPUT", .text = &trace,
         .help = "mark the instructions with what they cost there, callees included"},
        {"value", 0, "MEASURE", .text = &value,
         .help = "with --trace, any measure of functions (default: alloc)"},
        {"all", 0, .flag = &all, .help = "show every function that matches"},
        RUN_OPTION,
        SYMBOL_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "disasm",
        .operands = "BINARY FUNCTION",
        .description = "Shows a function's machine code between its source lines. FUNCTION is a "
                       "source name, the end of one, a symbol, or an address that starts with "
                       "0x.\n\n" INPUT_HELP,
        .options = options,
        .print_more_help = measures_print_help,
    };
    const struct operands operands = command_parse(&syntax, argc, argv);
    if (operands.count != 2)
        return command_usage_error(&syntax, "disasm needs a binary and one function");
    const struct measure *measure = measure_find(value ? value : "alloc", BY_FUNCTION);
    if (!measure)
        return command_usage_error(&syntax, "--value takes one of %s, not '%s'",
                                   measure_names(BY_FUNCTION, false).text, value);
    if (value && !trace)
        return command_usage_error(&syntax, "--value needs --trace");
    struct resolver *resolver = resolver_new(inputs_symbol_options);
    const int status =
        disassemble(resolver_module(resolver, operands.words[0], NULL), operands.words[1], all,
                    (struct marks){trace, measure_total(measure)});
    resolver_free(resolver);
    return status;
}
