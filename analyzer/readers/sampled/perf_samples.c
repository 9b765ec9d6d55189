#include "analyzer/readers/sampled/perf_samples.h"

#include "analyzer/readers/sampled/reader.h"

enum state {
    BETWEEN_SAMPLES,
    AFTER_EMPTY_LINE, /* which is all the heading that a stack has if -F asks for none */
    AFTER_OTHER_LINE,
    AFTER_HEADING,
    IN_STACK,
    AFTER_LONE_FRAME,
};

struct gatherer {
    struct text_input *input;
    bool with_calls;
    void (*take)(struct text_input *input, const struct perf_sample *sample);
    enum state state;
    uint64_t heading_number;
    byte_array heading;
    struct perf_sample sample;
};

static void add_text(byte_array *texts, const char *text)
{
    bytes_append(texts, text, strlen(text));
}

/* Code without a symbol is named after its module. */
static void add_call(struct gatherer *gatherer, char *line)
{
    struct perf_sample *sample = &gatherer->sample;
    struct perf_frame frame;
    if (!gatherer->with_calls || !perf_frame_parse(line, &frame))
        return;
    ARRAY_PUSH(&sample->calls, (struct perf_call){.function = sample->texts.count});
    const char *slash = strrchr(frame.module, '/');
    if (*frame.symbol == '\0' && slash != NULL) {
        add_text(&sample->texts, "[");
        add_text(&sample->texts, slash + 1);
        add_text(&sample->texts, "]");
    } else {
        add_text(&sample->texts, *frame.symbol != '\0' ? frame.symbol : frame.module);
    }
    ARRAY_PUSH(&sample->texts, '\0');
}

static void add_source(struct perf_sample *sample, char *line)
{
    struct perf_call *call = ARRAY_LAST(&sample->calls);
    const char *file = perf_source_parse(line, &call->line);
    if (file == NULL)
        return;
    call->file = sample->texts.count;
    bytes_append(&sample->texts, file, strlen(file) + 1);
}

static void end_sample(struct gatherer *gatherer)
{
    if (gatherer->state == AFTER_OTHER_LINE)
        text_fault_at(gatherer->input, gatherer->heading_number, TEXT_BAD_ROW,
                      "expected a sample or a frame of perf script");
    else if (gatherer->state >= AFTER_HEADING)
        gatherer->take(gatherer->input, &gatherer->sample);
    gatherer->state = BETWEEN_SAMPLES;
}

static void begin_sample(struct gatherer *gatherer, const char *line, enum state state)
{
    end_sample(gatherer);
    struct perf_sample *sample = &gatherer->sample;
    gatherer->state = state;
    gatherer->heading_number = lines_counts(gatherer->input->lines)->number;
    gatherer->heading.count = sample->calls.count = sample->texts.count = 0;
    bytes_append(&gatherer->heading, line, strlen(line) + 1);
    sample->heading = perf_heading_parse(gatherer->heading.items);
    add_call(gatherer, sample->heading.rest);
}

static void take_frame(struct gatherer *gatherer, char *line)
{
    if (gatherer->state == AFTER_HEADING || gatherer->state == AFTER_OTHER_LINE) {
        gatherer->sample.calls.count = 0;
        gatherer->state = IN_STACK;
    } else if (gatherer->state != IN_STACK) {
        begin_sample(gatherer, "",
                     gatherer->state == AFTER_EMPTY_LINE || *line == '\t' ? IN_STACK
                                                                          : AFTER_LONE_FRAME);
    }
    add_call(gatherer, line);
}

static void take_line(struct gatherer *gatherer, char *line)
{
    if (*line == '\0') {
        end_sample(gatherer);
        gatherer->state = AFTER_EMPTY_LINE;
        return;
    }
    const enum perf_line kind = perf_line_kind(line);
    if (kind == PERF_FRAME) {
        take_frame(gatherer, line);
    } else if (kind == PERF_SOURCE && gatherer->state >= AFTER_HEADING) {
        if (gatherer->sample.calls.count > 0)
            add_source(&gatherer->sample, line);
    } else if (!starts_with(line, "# ") && (kind == PERF_HEADING || !sampled_is_comment(line))) {
        begin_sample(gatherer, line, kind == PERF_HEADING ? AFTER_HEADING : AFTER_OTHER_LINE);
    }
}

void perf_samples_read(struct text_input *input, bool with_calls,
                       void (*take)(struct text_input *input, const struct perf_sample *sample))
{
    struct gatherer gatherer = {.input = input, .with_calls = with_calls, .take = take};
    lines_allow(input->lines, MAX_STACK_LINE_SIZE);
    for (char *line; (line = lines_next(input->lines)) != NULL;)
        take_line(&gatherer, line);
    end_sample(&gatherer);
    ARRAY_FREE(&gatherer.heading);
    ARRAY_FREE(&gatherer.sample.calls);
    ARRAY_FREE(&gatherer.sample.texts);
}
