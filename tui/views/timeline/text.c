/* The Timeline in words: labels, the status line and the details. */
#include <inttypes.h>
#include <string.h>

#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/base/text/short_name.h"
#include "analyzer/query/ending.h"
#include "analyzer/query/timeline/facts.h"
#include "tui/views/timeline/board.h"

enum {
    MOST_ANCESTORS = 200
};

/* Only of what begins like a path: "GET /index" stays. */
static const char *without_folders(const char *text)
{
    if (strcspn(text, " ") < strcspn(text, "/\\"))
        return text;
    const char *last = text;
    for (; *text != '\0'; text++)
        if ((*text == '/' || *text == '\\') && text[1] != '\0')
            last = text + 1;
    return last;
}

static void print_span_label(FILE *out, struct board *board, const struct timeline_item *item,
                             int room)
{
    const char *prefix = item->is_task ? "task " : "";
    const char *name = timeline_name(&board->reader, item->name);
    const size_t width = strlen(prefix) + text_width(name);
    fprintf(out, "%s%s", room <= 0 || width <= (size_t)room ? prefix : "", name);
    if (item->detail == 0 || (room > 0 && width + 4 > (size_t)room))
        return;
    const char *detail = timeline_detail(&board->reader, item->detail);
    if (room > 0 && width + 1 + text_width(detail) > (size_t)room)
        detail = without_folders(detail);
    fprintf(out, " %s", detail);
}

static bool take_innermost(void *context, const char *function, const char *file, int64_t line)
{
    (void)file;
    (void)line;
    *(char **)context = memory_format("%s", function);
    return false;
}

char *board_function_of(struct board *board, const struct timeline_item *item)
{
    char *function = NULL;
    timeline_each_frame(&board->reader, item->stack, take_innermost, (void *)&function);
    return function;
}

/* In the picture a wait is named by the call that blocked, and a sample by its function. */
static void print_sample_label(FILE *out, struct board *board, const struct timeline_item *item,
                               int room)
{
    const char *reason = timeline_name(&board->reader, item->name);
    if (room <= 0) {
        fputs(!item->is_wait ? "running" : reason[0] != '\0' ? "waiting in " : "waiting", out);
        fputs(reason, out);
        if (item->holder_tid != 0)
            fprintf(out, ", held by %" PRId64, item->holder_tid);
        return;
    }
    static const char family[] = "pthread_";
    if (text_width(reason) > (size_t)room && strncmp(reason, family, strlen(family)) == 0)
        reason += strlen(family);
    char *function = item->is_wait ? NULL : board_function_of(board, item);
    char *name = short_name(function != NULL ? function : reason, (size_t)room);
    fputs(name, out);
    free(name);
    free(function);
}

void board_print_label(FILE *out, struct board *board, const struct timeline_lane *lane,
                       const struct timeline_item *item, int room)
{
    switch (item->kind) {
    case TIMELINE_SPAN:
        print_span_label(out, board, item, room);
        break;
    case TIMELINE_LIFE:
        fputs(lane->name, out);
        break;
    case TIMELINE_LEVEL:
        fprintf(out, "%s = %.15g", lane->name, item->level);
        break;
    case TIMELINE_SAMPLE:
        print_sample_label(out, board, item, room);
        break;
    case TIMELINE_MARK:
        fputs(timeline_name(&board->reader, item->name), out);
        break;
    case TIMELINE_COLLECTION:
        fprintf(out, "gc %s", timeline_name(&board->reader, item->name));
        if (item->detail != 0)
            fprintf(out, " (%s)", timeline_name(&board->reader, item->detail));
        break;
    case TIMELINE_GAP:
        if (item->lost_events >= 0)
            fprintf(out, "%s event%s lost", readable_count(item->lost_events).text,
                    plural(item->lost_events));
        else
            fputs("events lost", out);
        break;
    case TIMELINE_DEATH:
        fputs(ending_describe(lane->ending, lane->signal).text, out);
        break;
    }
}

static void print_times(FILE *out, const struct board *board, const struct timeline_item *item)
{
    if (item->kind != TIMELINE_MARK && item->kind != TIMELINE_DEATH)
        fprintf(out, "%s%s ", readable_duration(item->end - item->ts).text,
                item->unfinished ? ", unfinished," : "");
    fprintf(out, "at %s",
            timeline_moment(item->ts - board->timeline.origin, board->window.step).text);
}

static void print_lane(FILE *out, const struct timeline_lane *lane)
{
    fputs(lane->title, out);
    if (strcmp(lane->title, lane->name) != 0)
        fprintf(out, ", %s", lane->name);
}

struct stack_line {
    FILE *out;
    size_t frames;
};

/* After the first two, as many as leave the status two lines high. */
static bool print_caller(void *context, const char *function, const char *file, int64_t line)
{
    (void)file;
    (void)line;
    struct stack_line *stack = context;
    fputs(stack->frames == 0 ? ": " : style_glyphs()->called_from, stack->out);
    char *name = short_name(function, (size_t)COLS / 2);
    const bool fits =
        stack->frames++ < 2 || (size_t)ftell(stack->out) + strlen(name) + 8 < (size_t)COLS * 2;
    fputs(fits ? name : style_glyphs()->ellipsis, stack->out);
    free(name);
    return fits;
}

/* As many as fit on the status's first line, in the form that a search takes. */
static void print_brief_argument(void *out, const char *key, const char *value)
{
    static const char family[] = "args.";
    key += strncmp(key, family, strlen(family)) == 0 ? strlen(family) : 0;
    if ((size_t)ftell(out) + strlen(key) + strlen(value) + 3 < (size_t)COLS)
        fprintf(out, "  %s=%s", key, value);
}

static void print_step(FILE *out, const struct board *board)
{
    const size_t step = board_trail_step(board, board_span_id(board));
    if (step != 0)
        fprintf(out, "[%zu/%zu]  ", step, board->trail.count);
    else if (board->trail.count > 0)
        fprintf(out, "[-/%zu]  ", board->trail.count);
}

/* The label comes last, since it may be too long for the screen. */
void board_print_status(FILE *out, struct board *board)
{
    const struct timeline_item *item = &board->place->item;
    if (board->place->anchor.marked)
        fputs("Marking: move, then v.  ", out);
    print_step(out, board);
    if (!board->place->has_item) {
        fputs("Nothing here in ", out);
        print_lane(out, board_lane(board));
        return;
    }
    board_print_clock(out, board, item->ts, "  ");
    print_times(out, board, item);
    fputs(item->kind == TIMELINE_MARK ? "  mark " : "  ", out);
    board_print_label(out, board, board_lane(board), item, 0);
    if (item->kind == TIMELINE_SPAN)
        timeline_each_argument(&board->reader, item->id, print_brief_argument, out);
    timeline_each_frame(&board->reader, item->stack, print_caller,
                        &(struct stack_line){.out = out});
}

/* Ends the line of what was written, as one line whatever it holds. */
static void put_line(FILE *out, struct writing *writing)
{
    char *text = writing_end(writing);
    text_print(out, text);
    fputc('\n', out);
    free(text);
}

static void print_figure(FILE *out, const char *what, enum figure_unit unit, int64_t value)
{
    if (value != QUERY_UNKNOWN)
        fprintf(out, ", %s %s", what, readable_in(unit, value).text);
}

static void print_argument(void *out, const char *key, const char *value)
{
    struct writing writing;
    fprintf(writing_begin(&writing), "%s = %s", key, value);
    put_line(out, &writing);
}

static void print_relative(FILE *out, struct board *board, const char *how,
                           const struct timeline_span *span)
{
    struct writing writing;
    const struct timeline_item item = timeline_span_item(span);
    fprintf(writing_begin(&writing), "  %s ", how);
    print_span_label(writing.out, board, &item, 0);
    fprintf(writing.out, ", %s", readable_duration(span->end - span->ts).text);
    put_line(out, &writing);
}

static void print_span(FILE *out, struct board *board, struct timeline_span span)
{
    static const char *const kinds[] = {[SPAN_PLAIN] = "span",
                                        [SPAN_THREAD] = "thread",
                                        [SPAN_PASS] = "pass",
                                        [SPAN_TASK] = "task"};
    const struct span_facts facts = timeline_facts(&board->reader, span.id);
    fprintf(out, "%s #%" PRId64, kinds[span.kind], span.id);
    print_figure(out, "self", UNIT_NANOSECONDS, facts.self_dur);
    print_figure(out, "CPU", UNIT_NANOSECONDS, facts.cpu_dur);
    print_figure(out, "gc", UNIT_NANOSECONDS, facts.gc_dur);
    print_figure(out, "allocated", UNIT_BYTES, facts.alloc_bytes);
    print_figure(out, "allocations", UNIT_COUNT, facts.alloc_count);
    fputs(span.inexact ? "\nIts begin or its end was lost, or moved.\n" : "\n", out);
    timeline_each_argument(&board->reader, span.id, print_argument, out);
    struct timeline_span pass;
    if (timeline_span(&board->reader, facts.pass_id, &pass))
        print_relative(out, board, "for", &pass);
    for (int i = 0; i < MOST_ANCESTORS && timeline_span(&board->reader, span.parent_id, &span); i++)
        print_relative(out, board, "in", &span);
    if (span.parent_id != 0)
        fprintf(out, "  in %d more\n", span.depth);
}

static bool print_frame(void *context, const char *function, const char *file, int64_t line)
{
    struct stack_line *stack = context;
    struct writing writing;
    char *name = short_name(function, (size_t)COLS * 2 / 3);
    fprintf(writing_begin(&writing), "  %s", name);
    free(name);
    if (file != NULL)
        fprintf(writing.out, line > 0 ? "  %s:%" PRId64 : "  %s", basename(file), line);
    put_line(stack->out, &writing);
    if (++stack->frames == MOST_ANCESTORS)
        fputs("  and perhaps more\n", stack->out);
    return stack->frames < MOST_ANCESTORS;
}

void board_print_details(FILE *out, struct board *board)
{
    const struct timeline_item *item = &board->place->item;
    struct writing writing;
    if (!board->place->has_item)
        return;
    board_print_label(writing_begin(&writing), board, board_lane(board), item, 0);
    put_line(out, &writing);
    print_times(writing_begin(&writing), board, item);
    fputs(" (", writing.out);
    board_print_clock(writing.out, board, item->ts, ", ");
    fprintf(writing.out, "ts %" PRId64 ") in ", item->ts);
    print_lane(writing.out, board_lane(board));
    put_line(out, &writing);
    if (item->kind == TIMELINE_SAMPLE) {
        timeline_each_frame(&board->reader, item->stack, print_frame,
                            &(struct stack_line){.out = out});
        const struct thread_facts thread =
            timeline_thread_facts(&board->reader, board_lane(board)->utid);
        fprintf(out, "The thread: life %s",
                readable_duration(board_lane(board)->end - board_lane(board)->ts).text);
        print_figure(out, "CPU", UNIT_NANOSECONDS, thread.cpu_dur);
        print_figure(out, "waiting for a core", UNIT_NANOSECONDS, thread.runnable_dur);
        fputc('\n', out);
    }
    struct timeline_span span;
    if (item->kind == TIMELINE_SPAN && timeline_span(&board->reader, item->id, &span))
        print_span(out, board, span);
}
