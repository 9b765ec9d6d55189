/* GHC's -ddump-timings: "PASS [Module]: alloc=BYTES time=MILLISECONDS". */
#include "analyzer/readers/reports/reader.h"

#include <string.h>

static const char figures_start[] = ": alloc=";

static bool parse_figures(const char *at, struct profile_cost *cost)
{
    *cost = profile_cost_unknown();
    return scan_text(&at, figures_start) && scan_integer(&at, &cost->of[PROFILE_ALLOC]) &&
           scan_word(&at, "time=") &&
           scan_decimal(&at, NS_PER_MILLISECOND, &cost->of[PROFILE_TIME]) && *at == '\0';
}

/* A name may hold colons, but the figures hold none. */
static bool is_sign(const char *line)
{
    const char *colon = strrchr(line, ':');
    struct profile_cost cost;
    return colon != NULL && parse_figures(colon, &cost);
}

/* Cuts " [Module]" from the end of the name. NULL if it has none. */
static const char *take_module(char *name)
{
    char *open = strrchr(name, '[');
    char *close = strrchr(name, ']');
    if (open == NULL || open == name || open[-1] != ' ' || close == NULL || close[1] != '\0')
        return NULL;
    open[-1] = '\0';
    *close = '\0';
    return open + 1;
}

static void parse(struct text_input *input)
{
    for (char *line; (line = lines_next(input->lines)) != NULL;) {
        char *colon = strrchr(line, ':');
        struct profile_cost cost;
        if (strstr(line, figures_start) == NULL)
            continue;
        if (!parse_figures(colon, &cost)) {
            text_fault(input, TEXT_BAD_ROW, "expected figures such as alloc=1024 time=1.234");
            continue;
        }
        *colon = '\0';
        const char *module = take_module(line);
        text_pass_begin(input, text_thread(input), after_blanks(line), module);
        text_pass_end(input->thread, &cost);
    }
}

TEXT_FORMAT(ghc, "ghc", "cpu", is_sign, parse);
