/* What diff and compare share: their options, the runs that they hold, and their report. */
#ifndef ANALYZER_CLI_DIFF_JUDGING_H
#define ANALYZER_CLI_DIFF_JUDGING_H

#include "analyzer/frontend/diff_verdict.h"
#include "analyzer/frontend/inputs.h"
#include "analyzer/frontend/tables/output.h"

enum side {
    OLD,
    NEW,
    SIDES,
};

struct judging {
    /* The options. The request's measure is a list, or NULL for the default. */
    struct diff_request request;
    int by;
    int format;
    int64_t limit;
    const char *fail_over;
    const char *floors;
    bool fails_inconclusive;

    const char *extra_measure; /* compared too if every run has it; or NULL */

    struct gate gate;
    ARRAY(char *) measures;
    run_connections runs[SIDES];
    ARRAY(struct finding) findings; /* of the last look, one for each measure */
};

/* clang-format off */
#define JUDGING_OPTIONS(judging) \
    {"by", 'b', .choice = &(judging).by, .choices = row_key_names, \
     .help = "a row per name (default), per name and detail, per call path, per function, " \
             "line or stack, or per file of a build"}, \
    {"on", 0, "MEASURES", .text = &(judging).request.measure, \
     .help = "what to compare, with commas between (default: total, or self-alloc for code)"}, \
    {"fail-over", 0, "PERCENT", .text = &(judging).fail_over, \
     .help = "exit with 1 if a row surely grew by more than this, such as 10%"}, \
    {"fail-inconclusive", 0, .flag = &(judging).fails_inconclusive, \
     .help = "also exit with 1 if a row may have"}, \
    {"ignore-below", 0, "AMOUNTS", .text = &(judging).floors, \
     .help = "never fail a row that is smaller than this share of the whole, time, size or " \
             "count (default: " GATE_DEFAULT_FLOORS ")"}, \
    {"strip-prefix", 0, "DIRS", .text = &(judging).request.prefixes, \
     .help = "also take these off the paths in names; colons separate directories"}, \
    {"exact-names", 0, .flag = &(judging).request.exact_names, \
     .help = "keep OCaml's stamps, Rust's hashes and each checkout's directory in names, and " \
             "programs of different names apart"}, \
    {"limit", 'n', "N", .number = &(judging).limit, \
     .help = "show N rows, and those that fail; 0 for all (default: 20 for people; else all)"}, \
    {"format", 'f', .choice = &(judging).format, .choices = format_option(NULL).choices, \
     .help = "for people (default), for programs, or for a pull request's comment"}
/* clang-format on */

struct judging judging_defaults(void);

/* Once the options are set. A failure is one of usage, and leaves nothing to end. */
bool judging_begin(struct judging *judging, struct error *error);
void judging_end(struct judging *judging);

/* Each of these two says why it failed. A look compares the runs that have been added. */
bool judging_add_runs(struct judging *judging, enum side side, char *input);
bool judging_look(struct judging *judging);

/* The worst over the last look's measures. */
enum verdict judging_outcome(const struct judging *judging);

/* Prints the last look, and returns the exit status. */
int judging_report(const struct judging *judging);

#endif
