/* What scalac's -Yprofile-enabled prints when it has no destination. */
#include "analyzer/readers/reports/reader.h"

#include "analyzer/base/array.h"

#include <string.h>

static const struct {
    const char *label;
    enum profile_column column;
} figures[] = {
    {",run ns =", PROFILE_TIME},     {",idle ns =", PROFILE_IDLE},
    {",cpu ns =", PROFILE_CPU},      {",user ns =", PROFILE_USER},
    {",allocated =", PROFILE_ALLOC}, {",heap at end =", PROFILE_RETAINED},
};

static bool parse_figures(const char *at, struct profile_cost *cost)
{
    *cost = profile_cost_unknown();
    for (size_t index = 0; index < COUNT_OF(figures); index++)
        if (!scan_text(&at, figures[index].label) ||
            !scan_integer(&at, &cost->of[figures[index].column]))
            return false;
    return *at == '\0' || *at == ',';
}

static bool is_sign(const char *line)
{
    const char *start = strstr(line, figures[0].label);
    struct profile_cost cost;
    return start != NULL && parse_figures(start, &cost);
}

static const char *own_text(const char *line)
{
    const char *start = scan_find(line, figures[0].label, '=');
    if (start == NULL)
        return scan_find(line, "Profiler ", 'P');
    /* A phase's name is one word, but for blanks as in "MegaPhase{a  b}" and "<init phase>". */
    if (start > line && (start[-1] == '}' || start[-1] == '>')) {
        const char *bracket = memrchr(line, start[-1] == '}' ? '{' : '<', (size_t)(start - line));
        start = bracket != NULL ? bracket : start;
    }
    while (start > line && strchr(" \t>|]:", start[-1]) == NULL)
        start--;
    return start;
}

static void add_collection(struct text_input *input, const char *at)
{
    struct sink_collection collection = {.ts = SINK_UNKNOWN, .pool = text_name(input, "heap")};
    if (scan_decimal(&at, NS_PER_MILLISECOND, &collection.dur) && scan_text(&at, "ms"))
        sink_collection(text_thread(input), &collection);
    else
        text_fault(input, TEXT_BAD_ROW, "expected a collection's time, such as 12ms");
}

static void parse(struct text_input *input)
{
    input->program = "scalac";
    for (char *line; (line = lines_next(input->lines)) != NULL;) {
        const char *at = after_blanks(line);
        char *start = strstr(line, figures[0].label);
        struct profile_cost cost;
        if (starts_with(at, "Profiler start")) {
            text_run_end(input);
        } else if (scan_text(&at, "Profiler GC reported")) {
            add_collection(input, at);
        } else if (start != NULL && parse_figures(start, &cost)) {
            *start = '\0';
            text_pass_begin(input, text_thread(input), at, NULL);
            text_pass_end(input->thread, &cost);
        } else if (start != NULL) {
            text_fault(input, TEXT_BAD_ROW, "expected six whole numbers, from run ns to the heap");
        }
    }
}

TEXT_FORMAT(scalac_console, "scalac-console", "wall", is_sign, parse, .own_text = own_text);
