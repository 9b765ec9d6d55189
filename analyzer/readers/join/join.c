#include "analyzer/readers/join/join.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/readers/join/clocks.h"
#include "analyzer/readers/native/native.h"

struct join_thread {
    struct strand strand; /* its track is the recorded one, else the stand-in, else NULL */
    int64_t tid;
    bool is_recorded; /* now */
    bool is_busy;
    struct sink_track *stand_in;
    int64_t stand_in_end;
};

typedef ARRAY(struct join_thread *) thread_list;

struct join {
    struct sink *sink;
    const char *path;
    struct feed *feed;
    const struct trace_event *ahead; /* the recording's next */
    struct profile_subject subject;
    int64_t shift;
    bool is_numbered;
    struct map tids; /* by the profile's numbers */
    thread_list threads;
    struct map numbers;   /* by tid: the index in `threads`, plus one */
    thread_list recorded; /* by the reader's thread */
    thread_list busy;     /* those that may have a guest to end, */
    int64_t due;          /* which none has before this */
};

struct join *join_open(const char *path, const copy_paths *copies,
                       const struct profile_subject *subject, struct sink *sink,
                       struct symbols *symbols, const struct read_progress *progress,
                       struct error *error)
{
    struct feed *feed = native_open(path, copies, sink, symbols, progress, error);
    if (feed == NULL)
        return NULL;
    struct join *join = memory_zeroed(1, sizeof *join);
    *join = (struct join){.sink = sink,
                          .path = path,
                          .feed = feed,
                          .ahead = native_next(feed),
                          .subject = *subject,
                          .shift = clocks_shift(native_process(feed), subject),
                          .due = INT64_MAX};
    return join;
}

int64_t join_pid(const struct join *join)
{
    return join->subject.pid;
}

uint32_t join_upid(const struct join *join)
{
    return native_upid(join->feed);
}

int64_t join_time(const struct join *join, int64_t time)
{
    return clocks_add(time, join->shift);
}

static struct join_thread *add_thread(struct join *join, int64_t tid)
{
    struct join_thread *thread = memory_zeroed(1, sizeof *thread);
    thread->tid = tid;
    ARRAY_PUSH(&join->threads, thread);
    return thread;
}

static struct join_thread *thread_by_tid(struct join *join, int64_t tid)
{
    const uint64_t key = (uint64_t)tid;
    if (map_add(&join->numbers, key, join->threads.count + 1))
        return add_thread(join, tid);
    return join->threads.items[map_get(&join->numbers, key) - 1];
}

void join_number_threads(struct join *join, thread_life_list *lives, int64_t origin)
{
    for (size_t index = 0; index < lives->count; index++) {
        struct thread_life *life = &lives->items[index];
        life->first = join_time(join, clocks_add(life->first, origin));
        life->last = join_time(join, clocks_add(life->last, origin));
    }
    /* rustc reads the wall clock some time after it has started its own. */
    join->shift =
        clocks_subtract(join->shift, numbered_threads_match(lives, join->path, &join->tids));
    join->is_numbered = true;
}

/* A number without a tid is made negative, so that it passes for none. */
struct join_thread *join_thread(struct join *join, int64_t id)
{
    if (!join->is_numbered)
        return thread_by_tid(join, id);
    const int64_t tid = (int64_t)map_get(&join->tids, (uint64_t)id);
    return thread_by_tid(join, tid != 0 ? tid : ~id);
}

static void watch(struct join *join, struct join_thread *thread)
{
    const int64_t due = strand_due(&thread->strand);
    if (due == INT64_MAX)
        return;
    if (due < join->due)
        join->due = due;
    if (!thread->is_busy)
        ARRAY_PUSH(&join->busy, thread);
    thread->is_busy = true;
}

/* On every thread, because a heap's peak is told by what they all have open. */
static void end_guests_due(struct join *join, int64_t ts)
{
    const size_t count = join->busy.count;
    join->busy.count = 0;
    join->due = INT64_MAX;
    for (size_t index = 0; index < count; index++) {
        struct join_thread *thread = join->busy.items[index];
        thread->is_busy = false;
        if (strand_due(&thread->strand) <= ts)
            strand_advance(&thread->strand, ts);
        watch(join, thread);
    }
}

static void start_thread(struct join *join, const struct trace_event *event)
{
    native_feed(join->feed, event);
    struct join_thread *thread = thread_by_tid(join, event->tid);
    if (thread->is_recorded)
        thread = add_thread(join, event->tid);
    if (thread->strand.track != NULL)
        thread->stand_in_end = event->time > thread->strand.now ? event->time : thread->strand.now;
    strand_move(&thread->strand, native_track(join->feed, event->thread), event->time);
    thread->is_recorded = true;
    ARRAY_PUSH(&join->recorded, thread);
}

static void make_way(struct join_thread *thread, const struct trace_event *event)
{
    struct strand *strand = &thread->strand;
    if (event->type == TRACE_BEGIN) {
        strand_begin_own(strand, event->time,
                         (event->flags & (TRACE_THREAD_SPAN | TRACE_CARRIED)) != 0);
    } else if (event->type == TRACE_END) {
        if ((event->flags & (TRACE_THREAD_SPAN | TRACE_UNFINISHED)) != 0)
            strand_end_guests(strand, event->time);
        strand_end_own(strand, event->time);
    } else if (event->type == TRACE_THREAD_END) {
        strand_end_guests(strand, event->time);
        strand->track = NULL;
        thread->is_recorded = false;
    } else {
        strand_advance(strand, event->time);
    }
}

static void feed_ahead(struct join *join)
{
    struct trace_event event = *join->ahead;
    if (event.time >= join->due)
        end_guests_due(join, event.time);
    if (event.type == TRACE_THREAD_START) {
        start_thread(join, &event);
    } else {
        struct join_thread *thread = join->recorded.items[event.thread];
        if (event.time < thread->strand.now)
            event.time = thread->strand.now;
        make_way(thread, &event);
        thread->strand.now = event.time;
        native_feed(join->feed, &event);
        if (event.type == TRACE_END)
            strand_advance(&thread->strand, event.time);
        watch(join, thread);
    }
    join->ahead = native_next(join->feed);
}

/* At equal times the program's span is the outer, and an allocation is inside the guest. */
static bool comes_before(const struct trace_event *event, int64_t ts)
{
    if (event->time != ts)
        return event->time < ts;
    return event->type == TRACE_THREAD_START || event->type == TRACE_BEGIN ||
           event->type == TRACE_END;
}

void join_advance(struct join *join, int64_t ts)
{
    while (join->ahead != NULL && comes_before(join->ahead, ts))
        feed_ahead(join);
}

static void give_track(struct join *join, struct join_thread *thread, int64_t ts)
{
    if (thread->strand.track != NULL)
        return;
    if (thread->stand_in == NULL) {
        const struct sink_thread row = {
            join_upid(join), thread->tid >= 0 ? thread->tid : SINK_UNKNOWN, ts, NULL, false};
        thread->stand_in = sink_thread_begin(join->sink, &row);
        thread->stand_in_end = ts;
    }
    strand_move(&thread->strand, thread->stand_in, thread->stand_in_end);
}

struct sink_track *join_span(struct join *join, struct join_thread *thread,
                             const struct guest *guest)
{
    give_track(join, thread, guest->span.ts);
    strand_begin_guest(&thread->strand, guest);
    watch(join, thread);
    return thread->strand.track;
}

struct sink_track *join_track(struct join *join, struct join_thread *thread, int64_t ts)
{
    give_track(join, thread, ts);
    strand_advance(&thread->strand, ts);
    if (ts > thread->strand.now)
        thread->strand.now = ts;
    watch(join, thread);
    return thread->strand.track;
}

static void end_stand_in(const struct join *join, struct join_thread *thread)
{
    if (thread->strand.track == thread->stand_in) {
        strand_advance(&thread->strand, INT64_MAX);
        if (thread->strand.open.count > 0)
            strand_end_guests(&thread->strand, native_process(join->feed)->last_time);
        thread->stand_in_end = thread->strand.now;
    }
    sink_thread_end(thread->stand_in, thread->stand_in_end, false);
}

static void report(const struct join *join, uint64_t misfits)
{
    if (join->subject.clock == PROFILE_CLOCK_LOST)
        sink_diagnostic(join->sink, "guessed_start", 1,
                        "its profile is cut short before the time at which it began, so the spans "
                        "count from the start of the process, and are somewhat early");
    if (misfits == 0)
        return;
    char *message = memory_format("spans of its profile that were cut or made longer to nest in "
                                  "the recorded thread: %ju; they are marked as inexact",
                                  (uintmax_t)misfits);
    sink_diagnostic(join->sink, "joined_inexactly", misfits, message);
    free(message);
}

bool join_close(struct join *join, struct error *error)
{
    while (join->ahead != NULL)
        feed_ahead(join);
    uint64_t misfits = 0;
    for (size_t index = 0; index < join->threads.count; index++) {
        struct join_thread *thread = join->threads.items[index];
        if (thread->stand_in != NULL)
            end_stand_in(join, thread);
        misfits += thread->strand.misfits;
        strand_free(&thread->strand);
        free(thread);
    }
    report(join, misfits);
    const bool is_whole = native_close(join->feed, error);
    ARRAY_FREE(&join->threads);
    ARRAY_FREE(&join->recorded);
    ARRAY_FREE(&join->busy);
    map_free(&join->numbers);
    map_free(&join->tids);
    free(join);
    return is_whole;
}
