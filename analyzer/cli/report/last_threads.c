/* The part of `passtrace report` that tells where each thread of a casualty was. */
#include "analyzer/cli/report/report.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/units.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_THREADS = 16,
    MAX_THREADLESS = 16, /* names */
    OUTERMOST_SPANS = 4, /* of a stack too deep to show whole */
    INNERMOST_SPANS = 12,
    MAX_FRAMES = 12,
    MAX_NAME_WIDTH = 48,
    MAX_NAMED_IN_CIRCLE = 6,
    NAME_COLUMN = 13,
};

struct last_thread {
    const struct open_span *spans;
    size_t span_count;
    const struct open_wait *wait; /* or NULL */
    int64_t alike;                /* further threads in the same call, with the same stack */
};

typedef ARRAY(struct last_thread) last_thread_list;

static void print_spans(const struct report *report, const struct open_span *spans, size_t count)
{
    const size_t shown = OUTERMOST_SPANS + INNERMOST_SPANS;
    const size_t skipped = !report->all && count > shown + 1 ? count - shown : 0;
    for (size_t i = 0; i < count; i++) {
        if (skipped && i == OUTERMOST_SPANS) {
            console_note(&report->console, "%*s(%s more: --all shows them)", NAME_COLUMN, "",
                         readable_exact((int64_t)skipped).text);
            i += skipped;
        }
        const int column = printf("    %7s  ", readable_duration(spans[i].dur).text);
        console_name(&report->console, (size_t)column, spans[i].name, spans[i].detail);
    }
}

static void print_wait(const struct report *report, const struct open_wait *wait)
{
    const bool is_sample = open_wait_is_sample(wait);
    printf("    %7s  %s", readable_duration(wait->dur).text,
           wait->is_last_stack ? "since its last recorded stack"
           : is_sample         ? "since its last CPU sample"
                               : "blocked in ");
    text_print_fit(stdout, wait->call, MAX_NAME_WIDTH);
    if (wait->holder_tid != QUERY_UNKNOWN)
        printf(", held by tid %" PRId64, wait->holder_tid);
    putchar('\n');
    const size_t count = wait->frames.count;
    const size_t shown = report->all || count <= MAX_FRAMES + 1 ? count : MAX_FRAMES;
    for (size_t i = 0; i < shown; i++) {
        const struct wait_frame *frame = &wait->frames.items[i];
        const int column =
            printf("%*s  %s ", NAME_COLUMN, "", is_sample && i == 0 ? "  in" : "from");
        console_name(&report->console, (size_t)column, frame->function, frame->place);
        /* What calls main is the same everywhere. */
        if (!report->all && strcmp(frame->function, "main") == 0)
            return;
    }
    if (shown < count)
        console_note(&report->console, "%*s  (%s more: --all shows them)", NAME_COLUMN, "",
                     readable_exact((int64_t)(count - shown)).text);
}

static void print_thread(const struct report *report, const struct last_thread *thread)
{
    const char *name = thread->wait ? thread->wait->thread_name : thread->spans->thread_name;
    const int64_t tid = thread->wait ? thread->wait->tid : thread->spans->tid;
    fputs("  thread", stdout);
    if (name[0]) {
        putchar(' ');
        text_print_fit(stdout, name, MAX_NAME_WIDTH);
    }
    if (tid != QUERY_UNKNOWN)
        printf(" (tid %" PRId64 ")", tid);
    if (thread->alike > 0)
        printf(" and %s more like it", readable_exact(thread->alike).text);
    puts(thread->span_count > 0 ? ", innermost last:" : ":");
    print_spans(report, thread->spans, thread->span_count);
    if (thread->wait)
        print_wait(report, thread->wait);
}

static void print_deadlocks(const struct console *console, const open_wait_list *waits)
{
    bool *is_told = memory_zeroed(waits->count + 1, sizeof *is_told);
    for (size_t i = 0; i < waits->count; i++) {
        const struct open_wait *at = &waits->items[i];
        if (!at->is_in_circle || is_told[i])
            continue;
        console_style(console, STYLE_ALERT);
        printf("  %-11stid %" PRId64 " waits for ", "deadlock", at->tid);
        for (int named = 1; !is_told[at - waits->items]; named++) {
            is_told[at - waits->items] = true;
            at = open_waits_follow(waits, at);
            if (at == &waits->items[i])
                printf("%s%" PRId64 "\n", named > MAX_NAMED_IN_CIRCLE ? "... " : "", at->tid);
            else if (named < MAX_NAMED_IN_CIRCLE)
                printf("%" PRId64 ", which waits for ", at->tid);
        }
        console_style(console, STYLE_PLAIN);
    }
    free(is_told);
}

/* A pool's idle threads are told once. */
static bool fold(last_thread_list *threads, const struct open_wait *wait)
{
    for (size_t i = 0; i < threads->count && !wait->is_in_circle; i++) {
        struct last_thread *other = &threads->items[i];
        if (other->span_count == 0 && !other->wait->is_in_circle &&
            other->wait->stack == wait->stack && other->wait->holder_tid == wait->holder_tid &&
            strcmp(other->wait->call, wait->call) == 0) {
            other->alike++;
            return true;
        }
    }
    return false;
}

static int rank_of(const struct last_thread *thread)
{
    if (thread->wait && thread->wait->is_in_circle)
        return 0;
    return thread->span_count > 0 ? 1 : open_wait_is_sample(thread->wait) ? 2 : 3;
}

static last_thread_list list_threads(const struct report *report, const struct casualty *casualty)
{
    const open_span_list *spans = &report->open_spans;
    const int64_t upid = casualty->process->upid;
    last_thread_list threads = {0};
    for (size_t i = open_spans_find(spans, upid); i < spans->count && spans->items[i].upid == upid;
         i++) {
        if (spans->items[i].utid == QUERY_UNKNOWN)
            break;
        if (threads.count == 0 || spans->items[i].utid != spans->items[i - 1].utid)
            ARRAY_PUSH(&threads, (struct last_thread){.spans = &spans->items[i]});
        threads.items[threads.count - 1].span_count++;
    }
    const size_t with_spans = threads.count;
    for (size_t i = 0; i < casualty->waits.count; i++) {
        const struct open_wait *wait = &casualty->waits.items[i];
        if (casualty->crash.cause.signal != 0 && wait->utid == casualty->crash.utid)
            continue; /* the crash tells where it was */
        size_t own = 0;
        while (own < with_spans && threads.items[own].spans->utid != wait->utid)
            own++;
        if (own < with_spans)
            threads.items[own].wait = wait;
        else if (report->all || !fold(&threads, wait))
            ARRAY_PUSH(&threads, (struct last_thread){.wait = wait});
    }
    return threads;
}

/* Requests, and the spans of fibers. */
static void print_threadless(const struct report *report, int64_t upid)
{
    const open_span_list *spans = &report->open_spans;
    const char *track = NULL;
    int64_t shown = 0;
    int64_t hidden = 0;
    for (size_t i = open_spans_find(spans, upid); i < spans->count && spans->items[i].upid == upid;
         i++) {
        const struct open_span *span = &spans->items[i];
        if (span->utid != QUERY_UNKNOWN)
            continue;
        if (++shown > MAX_THREADLESS && !report->all) {
            hidden += span->count;
            continue;
        }
        if (track == NULL || strcmp(track, span->thread_name) != 0) {
            track = span->thread_name;
            fputs("  ", stdout);
            text_print_fit(stdout, track[0] ? track : "on no thread", MAX_NAME_WIDTH);
            puts(", the oldest of each name:");
        }
        const int column = printf("    %7s  %6s open  ", readable_duration(span->dur).text,
                                  readable_exact(span->count).text);
        console_name(&report->console, (size_t)column, span->name, span->detail);
    }
    if (hidden > 0)
        console_note(&report->console, "  (%s more open: --all shows every name)",
                     readable_exact(hidden).text);
}

void report_last_threads(const struct report *report, const struct casualty *casualty)
{
    print_deadlocks(&report->console, &casualty->waits);
    last_thread_list threads = list_threads(report, casualty);
    int64_t seen = 0;
    int64_t hidden = 0;
    for (int rank = 0; rank <= 3; rank++) {
        for (size_t i = 0; i < threads.count; i++) {
            if (rank_of(&threads.items[i]) != rank)
                continue;
            if (++seen <= MAX_THREADS || report->all)
                print_thread(report, &threads.items[i]);
            else
                hidden += 1 + threads.items[i].alike;
        }
    }
    if (hidden > 0)
        console_note(&report->console, "  (%s more thread%s: --all shows every one)",
                     readable_exact(hidden).text, plural(hidden));
    ARRAY_FREE(&threads);
    print_threadless(report, casualty->process->upid);
}
