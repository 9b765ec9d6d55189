/* What a selection has to say: that it matches nothing, or what could not follow it. */
#include "analyzer/query/selection/state.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_LISTED = 8
};

void selecting_note(struct selecting *selecting, const char *format, ...)
{
    char note[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    const struct error before = selecting->notes;
    error_set(&selecting->notes, "%s%s%s", before.message, before.message[0] ? "; " : "", note);
}

void selecting_mismatch(struct selecting *selecting, const char *others, const char *format, ...)
{
    if (!selecting_goes_on(selecting))
        return;
    char lead[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lead, sizeof lead, format, arguments);
    va_end(arguments);
    sqlite3_str *list = sqlite3_str_new(NULL);
    sqlite3_stmt *row = others != NULL ? sequence_query(&selecting->sql, "%s", others) : NULL;
    long long count = 0;
    while (row != NULL && sequence_step(&selecting->sql, row))
        if (count++ < MOST_LISTED)
            sqlite3_str_appendf(list, "%s%!.80s", count > 1 ? ", " : " ", sequence_text(row, 0));
    if (count > MOST_LISTED)
        sqlite3_str_appendf(list, " and %lld more", count - MOST_LISTED);
    char *listed = sqlite3_str_finish(list);
    error_set(selecting->mismatch, "nothing is selected: %s%s", lead,
              listed != NULL   ? listed
              : others != NULL ? " none"
                               : "");
    sqlite3_free(listed);
    selecting->is_mismatch = true;
}

void notes_write(struct selecting *selecting, struct error *caveat)
{
    *caveat = selecting->notes;
    if (caveat->message[0] != '\0')
        sequence_run(&selecting->sql,
                     INSERT("_diagnostic") "(kind, count, message) VALUES ('selection', 1, %Q)",
                     caveat->message);
}
