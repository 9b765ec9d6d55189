/* The arguments of open spans. */
#include "analyzer/sink/state.h"

#include <string.h>

void sink_args(struct sink_track *track, const struct sink_arg *args, size_t count)
{
    if (track->sink->spans != NULL && track->stack.count > 0)
        args_pack(&track->args, args, count);
}

void span_args_start(struct sink_track *track)
{
    const struct open_span *open = ARRAY_LAST(&track->stack);
    const char *detail = rollup_detail_text(track->sink->rollup, &open->place);
    if (detail == NULL || track->args.count > open->args_start)
        return;
    const uint32_t key = sink_name(track->sink, "args.detail", strlen("args.detail"));
    sink_args(
        track,
        &(struct sink_arg){key, key, SINK_ARG_STRING, .text = detail, .text_size = strlen(detail)},
        1);
}

void sink_set_arg(struct sink_track *thread, const struct sink_arg *arg)
{
    struct sink *sink = thread->sink;
    struct sink_track *track = running_track(thread);
    if (track->stack.count == 0) {
        sink->input.arguments_outside++;
    } else if (sink->spans != NULL) {
        span_args_start(track);
        sink->input.arguments_refused +=
            !args_set(&track->args, ARRAY_LAST(&track->stack)->args_start, arg);
    }
}
