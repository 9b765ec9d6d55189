#include "analyzer/readers/reports/decoration.h"

#include "analyzer/readers/reports/scan.h"

#include <string.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* From after an escape character to after its sequence, as ECMA-48 delimits them. */
static const char *after_escape(const char *at)
{
    if (*at == ']' || *at == '_') {
        at += strcspn(at, "\a\033");
        return *at == '\a' ? at + 1 : at;
    }
    const char last_inner = scan_text(&at, "[") ? '?' : '/';
    while (*at >= ' ' && *at <= last_inner)
        at++;
    return *at != '\0' ? at + 1 : at;
}

static void remove_escapes(char *line)
{
    char *to = strchr(line, '\033');
    if (to == NULL)
        return;
    for (const char *from = to; *from != '\0';) {
        if (*from == '\033')
            from = after_escape(from + 1);
        else
            *to++ = *from++;
    }
    *to = '\0';
}

/* Text copied from a web page has these for blanks. */
static void replace_no_break_spaces(char *line)
{
    static const char space[] = "\xc2\xa0";
    char *to = strchr(line, *space);
    if (to == NULL)
        return;
    for (const char *from = to; *from != '\0'; to++) {
        if (scan_text(&from, space))
            *to = ' ';
        else
            *to = *from++;
    }
    *to = '\0';
}

static bool fits(char shape, char byte)
{
    if (shape == 'A' || shape == 'a')
        return byte >= shape && byte <= shape + ('z' - 'a');
    return shape == '9' ? is_digit(byte) : byte == shape;
}

/* In a shape, 9 stands for any digit, and A and a for any letter of that case. */
static bool scan_shape(const char **at, const char *shape)
{
    const char *next = *at;
    for (; *shape != '\0'; shape++, next++)
        if (!fits(*shape, *next))
            return false;
    *at = next;
    return true;
}

/* A time of day, with or without a date, a fraction, a zone and brackets. */
static bool scan_timestamp(const char **at)
{
    const bool has_brackets = scan_text(at, "[");
    if (!is_digit(**at) && !fits('A', **at))
        return false;
    (void)(scan_shape(at, "9999-99-99T") || scan_shape(at, "9999-99-99 ") ||
           scan_shape(at, "9999/99/99 ") || scan_shape(at, "Aaa 99 ") || scan_shape(at, "Aaa  9 "));
    if (!scan_shape(at, "99:99:99"))
        return false;
    *at += strspn(*at, "0123456789.,:+-Z");
    if (has_brackets && !scan_text(at, "]"))
        return false;
    /* GitLab numbers the stream. */
    (void)(scan_shape(at, " 99O") || scan_shape(at, " 99E"));
    return true;
}

/* `gh run view --log` has the job and the step first, and keeps each step's byte order mark. */
static bool scan_job_and_timestamp(const char **at)
{
    for (int field = 0; field < 2; field++) {
        const char *tab = strchr(*at, '\t');
        if (tab == NULL)
            return false;
        *at = tab + 1;
    }
    scan_text(at, byte_order_mark);
    return scan_shape(at, "9999-99-99T") && scan_timestamp(at);
}

/* Seconds since the start: "[  12.345]". */
static bool scan_elapsed(const char **at)
{
    int64_t ignored = 0;
    return scan_text(at, "[") && scan_integer(at, &ignored) && scan_text(at, ".") &&
           scan_integer(at, &ignored) && scan_text(at, "]");
}

/* Docker's step and seconds: "#12 3.456". */
static bool scan_build_step(const char **at)
{
    int64_t ignored = 0;
    return scan_text(at, "#") && scan_integer(at, &ignored) && scan_text(at, " ") &&
           scan_integer(at, &ignored) && scan_text(at, ".") && scan_integer(at, &ignored);
}

static char *after_prefix(char *line, bool (*scan_prefix)(const char **at))
{
    const char *at = line;
    return scan_prefix(&at) && (*at == '\0' || scan_text(&at, " ") || scan_text(&at, "\t"))
               ? line + (at - line)
               : line;
}

char *without_decoration(char *line, struct job_label *label)
{
    /* Files that were joined have a mark in the middle too. */
    if (starts_with(line, byte_order_mark))
        line += strlen(byte_order_mark);
    remove_escapes(line);
    replace_no_break_spaces(line);
    line = after_prefix(line, scan_job_and_timestamp);
    line = after_prefix(line, scan_timestamp);
    line = after_prefix(line, scan_elapsed);
    const char *step = line;
    line = after_prefix(line, scan_build_step);
    if (line != step)
        job_label_add(label, step, strcspn(step, " "));
    trim_end(line);
    return line;
}
