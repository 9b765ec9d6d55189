/* The time of day, as logs print it: on a ruler of its own, and for the cursor. */
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "analyzer/base/text/safe.h"
#include "analyzer/query/timeline/facts.h"
#include "tui/views/timeline/board.h"

#define SECOND INT64_C(1000000000)
#define DAY (86400 * SECOND)

enum {
    LABEL_GAP = 3
};

static struct tm local_time(int64_t wall_time)
{
    const time_t seconds = (time_t)(wall_time / SECOND);
    struct tm local = {0};
    localtime_r(&seconds, &local);
    return local;
}

/* With the digits that tell moments `precision` apart. */
static struct readable clock_text(int64_t wall_time, int64_t precision)
{
    const struct tm local = local_time(wall_time);
    size_t digits = 0;
    for (int64_t last_digit = SECOND; last_digit > precision && last_digit > 1; last_digit /= 10)
        digits++;
    struct readable text = {""};
    const size_t size =
        strftime(text.text, sizeof text.text, precision < DAY ? "%T" : "%F", &local);
    snprintf(text.text + size, sizeof text.text - size, ".%09d", (int)(wall_time % SECOND));
    text.text[size + digits + (digits > 0)] = '\0';
    return text;
}

/* By the clock of the selected lane's process; QUERY_UNKNOWN if it has none. */
static int64_t wall_time_at(struct board *board, int64_t ts)
{
    return timeline_wall_time(&board->reader, board_lane(board)->group, ts);
}

void board_print_clock(FILE *out, struct board *board, int64_t ts, const char *after)
{
    const int64_t wall_time = wall_time_at(board, ts);
    if (wall_time != QUERY_UNKNOWN)
        fprintf(out, "%s%s", clock_text(wall_time, MIN(board->window.step, SECOND / 1000)).text,
                after);
}

/* The least round time of day that leaves room for the labels. */
static int64_t tick_interval(int64_t step, int64_t wall_time)
{
    static const int seconds[] = {1,   2,   5,    10,   15,   30,    60,    120,   300,
                                  600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400};
    int64_t interval = 1;
    for (size_t i = 0, next = 1;
         interval / step < (int64_t)strlen(clock_text(wall_time, interval).text) + LABEL_GAP &&
         interval < TIMELINE_LIMIT / 4;
         i++) {
        if (interval < SECOND)
            interval = i % 3 == 1 ? interval / 2 * 5 : interval * 2;
        else
            interval = next < COUNT_OF(seconds) ? seconds[next++] * SECOND : interval * 2;
    }
    return interval;
}

void board_draw_clock(struct board *board, int line)
{
    const struct timeline_window window = board->window;
    const int64_t first = wall_time_at(board, window.ts);
    if (first == QUERY_UNKNOWN)
        return;
    const struct tm local = local_time(first);
    struct pen pen = {line, 0, board->gutter - 1};
    draw_text(&pen, STYLE_DIM, clock_text(first, DAY).text);
    const int64_t interval = tick_interval(window.step, first);
    const int64_t past_tick = (first + local.tm_gmtoff * SECOND) % interval;
    pen = (struct pen){line, board->gutter, board->gutter + window.columns};
    for (int64_t offset = (interval - past_tick) % interval; offset / window.step < window.columns;
         offset += interval) {
        const struct readable label = clock_text(first + offset, interval);
        pen.column = board->gutter + (int)(offset / window.step);
        draw_text(&pen, STYLE_ACCENT, text_is_utf8() ? "▏" : "|");
        if ((int)strlen(label.text) <= pen_room(&pen))
            draw_text(&pen, STYLE_PLAIN, label.text);
    }
}
