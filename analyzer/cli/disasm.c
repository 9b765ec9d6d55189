#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"
#include "analyzer/cli/commands.h"
#include "analyzer/disasm/find.h"
#include "analyzer/disasm/listing.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/measure_help.h"
#include "analyzer/query/code/stacks.h"
#include "analyzer/query/code/time_facts.h"

#include <inttypes.h>
#include <string.h>

/* What to mark the instructions with. */
struct marks {
    const char *trace; /* NULL for nothing */
    const struct measure *measure;
    bool adds_cpu; /* beside that, if the input has samples */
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

static void print_row(const struct listing_row *row, const struct measure *measure, int64_t cpu_dur)
{
    if (row->is_source) {
        text_print(stdout, basename(row->file));
        printf(":%" PRIu32 "%s", row->line, *row->text ? "  " : "");
    } else {
        printf("  %8" PRIx64 "  ", row->address);
    }
    text_print(stdout, row->text);
    if (cpu_dur > 0)
        printf("  <- %s cpu", readable_duration(cpu_dur).text);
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

/* Stores each row's CPU time, and leaves the rows unmarked. False if no sample tells. */
static bool find_cpu(listing *rows, struct resolver_module *module, sqlite3 *db, int64_t *cpu_durs)
{
    struct error error;
    struct time_facts time;
    const bool found = time_facts_load(db, &time, &error) && time.sampled_dur > 0 &&
                       listing_annotate(rows, module, db, measure_total(time.running), &error);
    for (size_t i = 0; i < rows->count; i++) {
        cpu_durs[i] = rows->items[i].cost;
        rows->items[i].cost = rows->items[i].companion_cost = 0;
    }
    return found;
}

static bool print_function(struct resolver_module *module, const struct function_symbol *function,
                           sqlite3 *db, struct marks marks, struct error *error)
{
    listing rows = {0};
    const struct function_symbol *cold = disasm_cold_part(module, function);
    bool listed = listing_add(&rows, module, function, error) &&
                  (!cold || listing_add(&rows, module, cold, error));
    int64_t *cpu_durs = memory_zeroed(rows.count + 1, sizeof *cpu_durs);
    if (listed && db) {
        const bool has_cpu = marks.adds_cpu && find_cpu(&rows, module, db, cpu_durs);
        listed = listing_annotate(&rows, module, db, marks.measure, error) || has_cpu;
    }
    if (listed) {
        print_heading(stdout, module, function);
        for (size_t i = 0; i < rows.count; i++)
            print_row(&rows.items[i], marks.measure, cpu_durs[i]);
        if (!module_function_start(module, function).file)
            command_say("%s has no source lines for it; build with -g", module_path(module));
    }
    free(cpu_durs);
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
                            marks.adds_cpu || stacks_tell_call_sites(marks.measure) ? NEED_STACKS
                                                                                    : NEED_PATHS)
              : NULL;
    int status = trace && !db ? EXIT_UNUSABLE : EXIT_DONE;
    for (size_t i = 0; i < found->count && status == EXIT_DONE; i++) {
        struct error error;
        if (i)
            putchar('\n');
        if (!print_function(module, found->items[i], db, marks, &error))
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
         .help = "with --trace, any measure of functions (default: cpu and alloc)"},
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
                    (struct marks){trace, measure_total(measure), value == NULL});
    resolver_free(resolver);
    return status;
}
