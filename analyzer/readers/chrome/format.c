/* Chrome trace JSON. Half of a file's progress is its parsing, and half its way into the sink. */
#include "analyzer/base/memory.h"
#include "analyzer/readers/chrome/parse/envelope.h"
#include "analyzer/readers/chrome/parse/subject.h"
#include "analyzer/readers/chrome/parsed.h"
#include "analyzer/readers/join/join.h"
#include "analyzer/symbols/symbols.h"

#include <errno.h>
#include <sys/stat.h>

/* Reports `start` plus so much for each unit that is done. */
struct stage {
    const struct read_progress *outer;
    double start;
    double per_unit;
};

static bool report_stage(void *context, uint64_t done)
{
    const struct stage *stage = context;
    return stage->outer == NULL ||
           stage->outer->report(stage->outer->context,
                                (uint64_t)(stage->start + stage->per_unit * (double)done));
}

static bool recognizes(const char *path, const struct file_head *head)
{
    return envelope_recognizes(path, (struct slice){head->bytes, head->size});
}

bool parsed_probe(const char *path, struct input_probe *probe, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    *probe = (struct input_probe){.bytes = (uint64_t)status.st_size, .clock = "wall"};
    return true;
}

struct parsed_input *parsed_create(void)
{
    struct parsed_input *parsed = memory_zeroed(1, sizeof *parsed);
    parsed->trace.whole = sorter_create(ORDER_LONGER_FIRST);
    parsed->trace.pairs = sorter_create(ORDER_BY_THREAD);
    return parsed;
}

static struct parsed_input *parse(const char *path, struct workers *workers,
                                  const struct read_progress *progress)
{
    struct parsed_input *parsed = parsed_create();
    struct trace *trace = &parsed->trace;
    struct stage stage = {progress, 0, 0.5};
    const struct read_progress scanning = {report_stage, &stage};
    parsed->is_whole = trace_scan(trace, path, workers, &scanning, &parsed->error);
    return parsed;
}

bool parsed_feed(struct parsed_input *parsed, uint64_t bytes, struct sink *sink,
                 struct symbols *symbols, const struct read_progress *progress, struct error *error)
{
    struct trace *trace = &parsed->trace;
    const double half = (double)bytes / 2;
    uint64_t events = trace->facts.events;
    for (size_t index = 0; index < trace->others.count; index++)
        events += trace->others.items[index].facts.events;
    struct stage stage = {progress, half, half / (double)(events + 1)};
    do {
        if (sink != NULL && !(parsed->is_joined && trace->others_taken == 0))
            trace_feed(trace, NULL, sink, &symbols->demangled,
                       &(struct read_progress){report_stage, &stage});
        stage.start += stage.per_unit * (double)trace->facts.events;
    } while (trace_next_document(trace));
    if (sink != NULL)
        facts_report(&trace->facts, sink);
    *error = parsed->error;
    bool is_whole = parsed->is_whole;
    is_whole &= sorter_free(trace->whole, error);
    is_whole &= sorter_free(trace->pairs, error);
    json_profile_free(&trace->profile);
    ARRAY_FREE(&trace->others);
    ARRAY_FREE(&trace->numbered_threads);
    facts_free(&trace->facts);
    free(parsed);
    return is_whole;
}

void parsed_join(struct parsed_input *parsed, struct join *join, struct sink *sink,
                 struct symbols *symbols, const struct read_progress *progress)
{
    parsed->is_joined = true;
    if (parsed->trace.numbered_threads.count > 0)
        join_number_threads(join, &parsed->trace.numbered_threads, parsed->trace.facts.origin);
    trace_feed(&parsed->trace, join, sink, &symbols->demangled, progress);
}

const struct input_format chrome_format = {
    .name = "chrome",
    .recognizes = recognizes,
    .probe = parsed_probe,
    .parse = parse,
    .feed = parsed_feed,
    .identify = trace_identify,
    .join = parsed_join,
};
