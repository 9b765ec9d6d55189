#include "analyzer/cli/commands.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/model/moment.h"

#include <string.h>

/* NULL if there is none. */
static const char *find_mistake(const struct import_request *request)
{
    if (!request->target || !*request->target)
        return "import needs -o DB, the database to write";
    if (strcmp(request->target, "-") == 0)
        return "a database cannot go to standard output; name a file";
    if (request->append && request->replace)
        return "--append and --replace exclude each other";
    if (request->label && request->label[strspn(request->label, "0123456789")] == '\0')
        return "a label needs more than digits, or --run would take it for a number";
    return NULL;
}

/* Leaves `ns` alone if there is no text. */
static bool parse_time(const char *text, int64_t *ns)
{
    return text == NULL || offset_parse(text, ns);
}

/* The mistake, or NULL. */
static const char *parse_filter(const char *from, const char *to, const char *min_dur,
                                struct sink_filter *filter)
{
    *filter = (struct sink_filter){.has_from = from != NULL, .has_to = to != NULL};
    if (!parse_time(from, &filter->from) || !parse_time(to, &filter->to))
        return "--from and --to take a time with a unit, such as 1.5s, 20min or -100ms";
    if (!parse_time(min_dur, &filter->min_dur) || filter->min_dur < 0)
        return "--min-dur takes a duration with a unit, such as 50us or 1ms";
    if (from && to && (filter->from < 0) == (filter->to < 0) && filter->from > filter->to)
        return "--from is later than --to";
    return NULL;
}

int command_import(int argc, char **argv)
{
    struct import_request request = {0};
    bool allocations = false;
    const char *from = NULL;
    const char *to = NULL;
    const char *min_dur = NULL;
    const struct command_option options[] = {
        {"output", 'o', "DB", .text = &request.target, .help = "the database to write"},
        {"append", .flag = &request.append,
         .help = "add a run to DB, or create it; skips the inputs that it has"},
        {"replace", .flag = &request.replace, .help = "replace DB if it is a passtrace database"},
        {"label", 0, "TEXT", .text = &request.label, .help = "name the new run, for --run"},
        {"allocations", .flag = &allocations,
         .help = "add a row per allocation, with its lifetime"},
        {"from", 0, "TIME", .text = &from,
         .help = "keep spans from this long after the start, such as 90s; -5s is before the end"},
        {"to", 0, "TIME", .text = &to, .help = "keep spans up to this time"},
        {"min-dur", 0, "TIME", .text = &min_dur,
         .help = "keep spans at least this long, such as 1ms; totals always count every span"},
        INPUT_OPTIONS,
        {0},
    };
    const struct command_syntax syntax = {
        .name = "import",
        .operands = "INPUT... -o DB",
        .description =
            "Loads traces and profiles into a SQLite database, which any SQLite client reads and "
            "every other command opens at once. The database appears or changes whole or not at "
            "all.\n\nAn INPUT is a trace, a compiler's profile, a directory of them, or - for "
            "standard input. Each run-K directory of record --repeat becomes a run of its own. A "
            "database is copied whole.",
        .options = options,
        .missing = "import needs a trace or a directory",
    };
    const struct operands inputs = command_parse(&syntax, argc, argv);
    const char *mistake = find_mistake(&request);
    if (!mistake)
        mistake = parse_filter(from, to, min_dur, &request.filter);
    if (mistake)
        return command_usage_error(&syntax, "%s", mistake);
    return inputs_import(inputs, allocations ? NEED_ALLOCATIONS : NEED_SPANS, &request)
               ? EXIT_DONE
               : EXIT_UNUSABLE;
}
