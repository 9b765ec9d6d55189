#include "analyzer/readers/sampled/perf_line.h"

#include "analyzer/readers/reports/scan.h"

#include <string.h>

/* The least columns that perf gives these, by which they differ from a number in a name. */
enum {
    TID_WIDTH = 5,
    PERIOD_WIDTH = 10,
};

static const char digits[] = "0123456789";
static const char hex_digits[] = "0123456789abcdef";

static const char *word_end(const char *word)
{
    return word + strcspn(word, " \t");
}

static const char *next_word(const char *word)
{
    return after_blanks(word_end(word));
}

/* In whole numbers, since a double lacks the digits for nanoseconds since boot. */
static bool scan_time(const char **at, int64_t *ts)
{
    const char *next = *at;
    int64_t seconds = 0;
    if (!scan_integer(&next, &seconds) || seconds > MAX_AMOUNT / NS_PER_SECOND ||
        !scan_text(&next, ".") || !is_digit(*next))
        return false;
    int64_t sum = seconds * NS_PER_SECOND;
    for (int64_t unit = NS_PER_SECOND / 10; is_digit(*next); unit /= 10)
        sum += unit * (*next++ - '0');
    if (!scan_text(&next, ":") || word_end(next) != next)
        return false;
    *ts = sum;
    *at = next;
    return true;
}

/* Where the time is; NULL if there is none. */
static const char *find_time(const char *line)
{
    int64_t ts = 0;
    for (const char *word = after_blanks(line); *word != '\0'; word = next_word(word)) {
        const char *at = word;
        if (scan_time(&at, &ts))
            return word;
    }
    return NULL;
}

/* The last word with a colon at its end, since a command such as "tmux: server" has one too. */
static const char *find_event(const char *line)
{
    const char *event = NULL;
    for (const char *word = after_blanks(line); *word != '\0'; word = next_word(word))
        if (word_end(word)[-1] == ':')
            event = word;
    return event;
}

static bool starts_with_address(const char *line)
{
    const char *word = after_blanks(line);
    return *word != '\0' && word + strspn(word, hex_digits) == word_end(word);
}

enum perf_line perf_line_kind(const char *line)
{
    const bool has_address = starts_with_address(line);
    if (has_address && *line == '\t')
        return PERF_FRAME;
    if (find_time(line) != NULL)
        return PERF_HEADING;
    /* A command such as dd looks like an address, but a number follows it. */
    const char *event = find_event(line);
    const char *second = next_word(after_blanks(line));
    const bool is_command = !has_address || is_digit(*second) || second == event;
    if (event != NULL && is_command &&
        (*next_word(event) == '\0' || starts_with_address(word_end(event))))
        return PERF_HEADING;
    if (has_address && (*line == ' ' || !is_command))
        return PERF_FRAME;
    return starts_with(line, "  ") ? PERF_SOURCE : PERF_OTHER;
}

/* The last word of a text that has no blanks at its end. `width` counts the blanks that pad it. */
static char *last_word(char *text, size_t *width)
{
    char *end = text + strlen(text);
    char *word = end;
    while (word > text && word[-1] != ' ' && word[-1] != '\t')
        word--;
    const char *field = word;
    while (field > text && field[-1] == ' ')
        field--;
    *width = (size_t)(end - field) - (field > text && field < word);
    return word;
}

static void cut_at(char *text, char *word)
{
    *word = '\0';
    trim_end(text);
}

static bool take_number(char *text, size_t least_width, int64_t *number)
{
    size_t width = 0;
    char *word = last_word(text, &width);
    const char *at = word;
    int64_t value = -1;
    if (width < least_width || !(scan_text(&at, "-1") || scan_integer(&at, &value)) || *at != '\0')
        return false;
    *number = value;
    cut_at(text, word);
    return true;
}

static void take_cpu(char *text)
{
    size_t width = 0;
    char *word = last_word(text, &width);
    if (*word == '[' && strcmp(word + 1 + strspn(word + 1, "-0123456789"), "]") == 0)
        cut_at(text, word);
}

static void take_ids(char *text, struct perf_heading *heading)
{
    size_t width = 0;
    char *word = last_word(text, &width);
    const char *at = word;
    int64_t pid = 0;
    int64_t tid = 0;
    if (scan_integer(&at, &pid) && scan_text(&at, "/") && scan_integer(&at, &tid) && *at == '\0') {
        heading->pid = pid;
        heading->tid = tid;
        cut_at(text, word);
    } else {
        take_number(text, TID_WIDTH, &heading->tid);
    }
}

/* Takes "EVENT: REST". */
static void take_event(char *word, struct perf_heading *heading)
{
    char *end = word + (word_end(word) - word);
    heading->rest = word;
    if (starts_with(word, "PERF_RECORD_")) {
        word[strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_2")] = '\0';
        heading->event = word;
        heading->rest = word + strlen(word);
    } else if (end > word && end[-1] == ':') {
        end[-1] = '\0';
        heading->event = word;
        heading->rest = end;
    }
}

/* After the time. An address may be all digits too, but it is padded further. */
static void take_period_and_event(char *text, struct perf_heading *heading)
{
    const char *word = after_blanks(text);
    const char *end = word + strspn(word, digits);
    const char *at = text;
    if (end == word_end(word) && (end - text <= PERIOD_WIDTH + 1 || find_event(end) != NULL))
        scan_integer(&at, &heading->period);
    take_event(text + (after_blanks(at) - text), heading);
}

struct perf_heading perf_heading_parse(char *line)
{
    struct perf_heading heading = {.pid = SINK_UNKNOWN,
                                   .tid = SINK_UNKNOWN,
                                   .ts = SINK_UNKNOWN,
                                   .period = SINK_UNKNOWN,
                                   .event = "",
                                   .rest = line + strlen(line)};
    const char *time = find_time(line);
    const char *anchor = time != NULL ? time : find_event(line);
    if (time != NULL && scan_time(&time, &heading.ts))
        take_period_and_event(line + (time - line), &heading);
    else if (anchor != NULL)
        take_event(line + (anchor - line), &heading);
    heading.command = "";
    if (anchor == line)
        return heading;
    if (anchor != NULL)
        cut_at(line, line + (anchor - line) - 1);
    if (time == NULL)
        take_number(line, PERIOD_WIDTH, &heading.period);
    take_cpu(line);
    take_ids(line, &heading);
    heading.command = after_blanks(line);
    return heading;
}

/* Cuts " (MODULE)" off. The module's path may have parentheses of its own. */
static const char *take_module(char *text)
{
    char *end = text + strlen(text);
    if (end == text || end[-1] != ')')
        return "";
    size_t depth = 0;
    for (char *at = end - 1; at > text; at--) {
        depth += *at == ')';
        if (*at != '(' || --depth > 0)
            continue;
        if (at[-1] != ' ')
            break;
        at[-1] = end[-1] = '\0';
        return at + 1;
    }
    return "";
}

static const char *known(const char *name)
{
    return strcmp(name, "[unknown]") == 0 ? "" : name;
}

bool perf_frame_parse(char *line, struct perf_frame *frame)
{
    if (!starts_with_address(line))
        return false;
    char *symbol = line + (word_end(after_blanks(line)) - line);
    frame->module = known(take_module(symbol));
    char *offset = strrchr(symbol, '+');
    if (offset != NULL && starts_with(offset, "+0x") &&
        offset[3 + strspn(offset + 3, hex_digits)] == '\0')
        *offset = '\0';
    frame->symbol = known(after_blanks(symbol));
    return true;
}

const char *perf_source_parse(char *line, uint32_t *number)
{
    char *colon = strrchr(line, ':');
    const char *at = colon;
    int64_t value = 0;
    if (colon == NULL || !scan_text(&at, ":") || !scan_integer(&at, &value) || value == 0 ||
        value > UINT32_MAX)
        return NULL;
    *colon = '\0';
    *number = (uint32_t)value;
    return after_blanks(line);
}
