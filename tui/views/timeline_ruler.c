#include "tui/views/timeline_ruler.h"

#include <inttypes.h>
#include <string.h>

#include "analyzer/text/safe.h"
#include "tui/draw.h"

enum {
    LABEL_GAP = 4
};

/* In the unit that suits `largest`, so that the labels of one axis agree. */
static struct readable moment_like(int64_t time, int64_t precision, int64_t largest)
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    size_t name = 0;
    int64_t unit = 1;
    for (; name + 1 < COUNT_OF(names) && largest >= unit * 1000; name++)
        unit *= 1000;
    int digits = 0;
    int64_t last_digit = unit;
    for (; last_digit > precision && last_digit > 1; last_digit /= 10)
        digits++;
    struct readable text;
    snprintf(text.text, sizeof text.text, "%" PRId64 "%s%.*" PRId64 " %s", time / unit,
             digits > 0 ? "." : "", digits, time % unit / last_digit, names[name]);
    return text;
}

struct readable timeline_moment(int64_t since_origin, int64_t precision)
{
    since_origin = since_origin > 0 ? since_origin : 0;
    return moment_like(since_origin,
                       precision < since_origin / 100 ? precision : since_origin / 100,
                       since_origin);
}

/* The least of 1, 2, 5, 10... that leaves room for the labels. */
static int64_t tick_interval(int64_t step, int64_t largest)
{
    int64_t interval = 1;
    for (int i = 0; interval <= largest / 3; i++) {
        const size_t width = strlen(moment_like(largest, interval, largest).text);
        if (interval / step >= (int64_t)width + LABEL_GAP)
            break;
        interval = i % 3 == 1 ? interval / 2 * 5 : interval * 2;
    }
    return interval;
}

void timeline_draw_ruler(int line, int left, struct timeline_window window, int64_t origin)
{
    const int64_t first = window.ts > origin ? window.ts - origin : 0;
    const int64_t last = timeline_window_end(window) - origin - 1;
    const int64_t interval = tick_interval(window.step, last);
    struct pen pen = {line, left, left + window.columns};
    for (int64_t time = (first + interval - 1) / interval * interval; time <= last;
         time += interval) {
        const struct readable label = moment_like(time, interval, last);
        const int column = left + (int)((origin + time - window.ts) / window.step);
        if (column < pen.column)
            continue;
        pen.column = column;
        draw_text(&pen, STYLE_ACCENT, text_is_utf8() ? "▏" : "|");
        if ((int)strlen(label.text) <= pen_room(&pen))
            draw_text(&pen, STYLE_PLAIN, label.text);
    }
}
