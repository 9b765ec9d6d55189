#include "analyzer/diff/conditions.h"

#include "analyzer/base/memory.h"
#include "analyzer/query/rows.h"
#include "format/notice.h"

#include <string.h>

enum {
    MOST_WORDS = 6,
    FOR_TIMES = 1 << UNIT_NANOSECONDS,
    FOR_AMOUNTS = 1 << UNIT_BYTES | 1 << UNIT_COUNT,
    FOR_ALL = FOR_TIMES | FOR_AMOUNTS,
};

static void take_word(void *context, sqlite3_stmt *row)
{
    const char *word = (const char *)sqlite3_column_text(row, 0);
    if (word)
        intern(context, word, strlen(word));
}

/* Of the diagnostics, those in which the recorder says what it could not see. */
static void take_notice(void *context, sqlite3_stmt *row)
{
    const char *kind = (const char *)sqlite3_column_text(row, 0);
    for (enum notice_cause cause = 0; kind && cause < NOTICE_CAUSE_COUNT; cause++) {
        const char *word = notice_kinds[cause].word;
        if (cause != NOTICE_COLLECTOR_GONE && word && strcmp(kind, word) == 0)
            take_word(context, row);
    }
}

/* Each query gives the words that describe a run. */
static const struct condition {
    unsigned units;
    bool is_fault; /* any word gets a warning; else only a difference between the sides does */
    const char *warning;
    const char *query;
    void (*take)(void *words, sqlite3_stmt *row);
} conditions[] = {
    {FOR_ALL, false, "the sides were recorded in different modes",
     "SELECT alloc_mode FROM process JOIN input ON id = input_id WHERE format = 'passtrace'",
     take_word},
    {FOR_ALL, false, "the sides are in different formats", "SELECT format FROM input", take_word},
    {FOR_TIMES, false, "the sides have different clocks", "SELECT clock FROM input", take_word},
    /* A log that was appended to holds several runs of a compiler. */
    {FOR_ALL, false, "the sides' runs are sums over different numbers of files or processes",
     "SELECT max(count(*), (SELECT count(*) FROM process)) FROM input", take_word},
    {FOR_TIMES, true, "times include the cost of taking stacks, which --alloc off avoids",
     "SELECT alloc_mode FROM process WHERE alloc_mode IN ('stacks', 'sampled')", take_word},
    {FOR_AMOUNTS, true, "allocations are estimated from samples",
     "SELECT heap FROM heap WHERE estimated", take_word},
    {FOR_ALL, true, "a process did not finish, so some work may be missing",
     "SELECT name FROM process WHERE ending IN ('died', 'running', 'unknown')", take_word},
    {FOR_ALL, false, "the sides' exit statuses differ",
     "SELECT exit_status FROM process WHERE exit_status IS NOT NULL", take_word},
    {FOR_ALL, true, "only a part of the run was kept, so sums depend on how long that part is",
     "SELECT cause FROM unknown_time", take_word},
    {FOR_ALL, true, "events were lost", "SELECT 'see the gap view' FROM gap LIMIT 1", take_word},
    {FOR_ALL, true, "a program was not recorded in full, so the figures may lack its work",
     "SELECT kind FROM diagnostic", take_notice},
};

void diff_warn(struct diff *diff, char *message)
{
    intern(&diff->warnings, message, strlen(message));
    free(message);
}

static bool load_words(struct diff_side side, const struct condition *condition,
                       struct intern_table *words, struct error *error)
{
    for (size_t run = 0; run < side.count; run++)
        if (!rows_each(side.runs[run], condition->query, condition->take, words, error))
            return false;
    return true;
}

/* A side that does not say differs from none. */
static bool differ(const struct intern_table *a, const struct intern_table *b)
{
    if (a->texts.count == 0 || b->texts.count == 0)
        return false;
    for (size_t i = 0; i < a->texts.count; i++)
        if (!intern_find(b, a->texts.items[i].text, a->texts.items[i].size))
            return true;
    return a->texts.count != b->texts.count;
}

static void append_words(sqlite3_str *text, const char *label, const struct intern_table *words)
{
    for (size_t i = 0; i < words->texts.count && i <= MOST_WORDS; i++)
        sqlite3_str_appendf(text, "%s%s", i == 0 ? label : ", ",
                            i < MOST_WORDS ? words->texts.items[i].text : "...");
}

static char *describe(const struct condition *condition, const struct intern_table *old,
                      const struct intern_table *new)
{
    sqlite3_str *text = sqlite3_str_new(NULL);
    append_words(text, "old: ", old);
    append_words(text, old->texts.count > 0 ? "; new: " : "new: ", new);
    char *words = sqlite3_str_finish(text);
    char *message = memory_format("%s (%s)", condition->warning, words ? words : "");
    sqlite3_free(words);
    return message;
}

bool conditions_compare(struct diff_side old, struct diff_side new, struct diff *diff,
                        struct error *error)
{
    bool loaded = true;
    for (size_t i = 0; loaded && i < COUNT_OF(conditions); i++) {
        const struct condition *condition = &conditions[i];
        if (!(condition->units & 1U << diff->unit))
            continue;
        struct intern_table old_words = {0};
        struct intern_table new_words = {0};
        loaded = load_words(old, condition, &old_words, error) &&
                 load_words(new, condition, &new_words, error);
        if (condition->is_fault ? old_words.texts.count + new_words.texts.count > 0
                                : differ(&old_words, &new_words))
            diff_warn(diff, describe(condition, &old_words, &new_words));
        intern_free(&old_words);
        intern_free(&new_words);
    }
    return loaded;
}
