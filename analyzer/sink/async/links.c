#include "analyzer/sink/async/links.h"

#include "analyzer/base/memory.h"
#include "analyzer/sink/state.h"

struct span_link {
    LIST_ENTRY(span_link) of_request;
    LIST_ENTRY(span_link) of_track;
    struct sink_track *request;
    struct sink_track *track;
    size_t depth;
};

bool links_add(struct sink_track *request, struct sink_track *track)
{
    const size_t depth = track->stack.count - 1;
    struct span_link *link = NULL;
    LIST_FOREACH(link, &request->links, of_request)
    if (link->track == track && link->depth == depth)
        return false;
    link = memory_zeroed(1, sizeof *link);
    *link = (struct span_link){.request = request, .track = track, .depth = depth};
    LIST_INSERT_HEAD(&request->links, link, of_request);
    LIST_INSERT_HEAD(&track->links, link, of_track);
    return true;
}

static void untie(struct span_link *link)
{
    const struct sink_track *track = link->track;
    const struct open_span *open = &track->stack.items[link->depth];
    const size_t end =
        link->depth + 1 < track->stack.count ? open[1].args_start : track->args.count;
    track->sink->input.arguments_refused +=
        args_adopt(&link->request->args, &track->args, open->args_start, end);
    LIST_REMOVE(link, of_request);
    LIST_REMOVE(link, of_track);
    free(link);
}

void links_end_span(struct sink_track *track)
{
    for (struct span_link *link = LIST_FIRST(&track->links), *next;
         link != NULL && link->depth == track->stack.count; link = next) {
        next = LIST_NEXT(link, of_track);
        untie(link);
    }
}

void links_end_request(struct sink_track *request)
{
    for (struct span_link *link = LIST_FIRST(&request->links), *next; link != NULL; link = next) {
        next = LIST_NEXT(link, of_request);
        untie(link);
    }
}
