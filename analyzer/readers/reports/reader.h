/* What the readers of text profiles share. */
#ifndef ANALYZER_READERS_REPORTS_READER_H
#define ANALYZER_READERS_REPORTS_READER_H

#include "analyzer/readers/reports/lines.h"
#include "analyzer/readers/reports/scan.h"

enum text_fault {
    TEXT_BAD_ROW,
    TEXT_CUT_REPORT,
    TEXT_MIXED_REPORTS,
    TEXT_FAULTS,
};

struct text_input {
    struct sink *sink;
    struct lines *lines;
    const struct input_format *format; /* if its reports lie among other text */
    const char *program;
    void *context;             /* the reader's own */
    struct sink_track *thread; /* of the current run, or NULL */
    bool has_named_run;        /* after a step that was given no report */
    struct {
        uint64_t count;
        char *first;
    } faults[TEXT_FAULTS];
};

/* Defines NAME_format. `is_sign` tells a line that only such a profile has; `parse` reads a
 * text_input to its end. Any other members follow. */
#define TEXT_FORMAT(identifier, format_name, format_clock, is_sign, parse, ...)              \
    extern const struct input_format identifier##_format;                                    \
    static bool probe_file(const char *path, struct input_probe *probe, struct error *error) \
    {                                                                                        \
        return text_probe(path, format_clock, probe, error);                                 \
    }                                                                                        \
    static bool read_file(const char *path, struct sink *sink, struct symbols *symbols,      \
                          const struct read_progress *progress, struct error *error)         \
    {                                                                                        \
        (void)symbols;                                                                       \
        struct text_input input = {                                                          \
            .sink = sink, .format = &identifier##_format, .program = (format_name)};         \
        return text_read(&input, path, parse, progress, error);                              \
    }                                                                                        \
    const struct input_format identifier##_format = {.name = (format_name),                  \
                                                     .is_sign_line = (is_sign),              \
                                                     .probe = probe_file,                    \
                                                     .read = read_file,                      \
                                                     __VA_ARGS__}

bool text_probe(const char *path, const char *clock, struct input_probe *probe,
                struct error *error);
bool text_read(struct text_input *input, const char *path, void (*parse)(struct text_input *input),
               const struct read_progress *progress, struct error *error);

/* Counts a fault of the latest line. The first of its kind is worded in a diagnostic. */
void text_fault(struct text_input *input, enum text_fault fault, const char *cause);
void text_fault_at(struct text_input *input, uint64_t line, enum text_fault fault,
                   const char *cause);

uint32_t text_name(struct text_input *input, const char *name);

/* Each run of a compiler is a process without times, which begins when it is first asked for. */
struct sink_track *text_thread(struct text_input *input);
void text_run_end(struct text_input *input);
void text_run_cost(struct text_input *input, const struct profile_cost *cost);

/* A totals-only pass. `detail` may be NULL. */
void text_pass_begin(struct text_input *input, struct sink_track *track, const char *name,
                     const char *detail);
void text_pass_end(struct sink_track *track, const struct profile_cost *cost);

/* An argument of the innermost span. */
void text_number_arg(struct text_input *input, struct sink_track *track, const char *key,
                     int64_t value);

#endif
