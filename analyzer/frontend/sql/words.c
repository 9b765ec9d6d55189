#include "analyzer/frontend/sql/words.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/db/sequence.h"
#include "analyzer/frontend/sql/commands.h"
#include "analyzer/frontend/sql/script.h"
#include "analyzer/sql/functions.h"

#include <ctype.h>
#include <string.h>

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* A name that would steer the terminal must not get into the line. */
static bool is_shown_as_it_is(const char *word)
{
    char shown[256];
    text_fit(shown, sizeof shown, word, sizeof shown);
    return strcmp(shown, word) == 0;
}

/* Takes `word`, which is allocated. */
static void offer(struct sql_words *words, char *word)
{
    if (strncmp(word, words->typed, words->typed_size) == 0 && is_shown_as_it_is(word))
        ARRAY_PUSH(words, word);
    else
        free(word);
}

static void offer_selected(struct sql_words *words, sqlite3 *db, const char *sql, const char *value)
{
    struct sequence sequence = {.db = db};
    sqlite3_stmt *row = sequence_query(&sequence, "%s", sql);
    if (row && value)
        sqlite3_bind_text(row, 1, value, -1, SQLITE_STATIC);
    while (sequence_step(&sequence, row))
        if (sqlite3_column_text(row, 0))
            offer(words, memory_format("%s", sequence_text(row, 0)));
    sequence_free(&sequence);
}

static void offer_queries(struct sql_words *words)
{
    for (const struct named_query *query = named_queries; query->name; query++)
        offer(words, memory_format("%s", query->name));
}

static void offer_functions(struct sql_words *words, bool tables)
{
    for (const struct sql_function *function = sql_functions; function->name; function++)
        if (function->is_table == tables)
            offer(words, memory_format("%s(", function->name));
}

/* In the case that was typed. */
static void offer_keywords(struct sql_words *words)
{
    for (int i = 0; words->typed_size > 0 && i < sqlite3_keyword_count(); i++) {
        const char *text;
        int size;
        sqlite3_keyword_name(i, &text, &size);
        char *keyword = memory_copy_text(text, (size_t)size);
        for (char *at = keyword; islower((unsigned char)words->typed[0]) && *at; at++)
            *at = (char)tolower((unsigned char)*at);
        offer(words, keyword);
    }
}

/* Those of the views that the statement names or, while it names none, of every view. */
static void offer_columns(struct sql_words *words, sqlite3 *db, const char *text)
{
    offer_selected(words, db,
                   "WITH known AS (" SQL_VIEW_NAMES "), named AS (SELECT name FROM known"
                   " WHERE lower(?1) || ' ' GLOB '*[^a-z0-9_]' || name || '[^a-z0-9_]*'"
                   " OR instr(?1, 'ancestor_' || name) OR instr(?1, 'descendant_' || name))"
                   "SELECT c.name FROM known v, pragma_table_info(v.name) c"
                   " WHERE v.name IN named OR NOT EXISTS (SELECT * FROM named)",
                   text);
}

static bool follows(const char *text, const char *word, const char *keyword)
{
    const size_t size = strlen(keyword);
    while (word > text && isspace((unsigned char)word[-1]))
        word--;
    return (size_t)(word - text) >= size && strncasecmp(word - size, keyword, size) == 0 &&
           (word - size == text || !is_in_word(*(word - size - 1)));
}

static const char *word_before(const char *text, const char *end)
{
    while (end > text && is_in_word(end[-1]))
        end--;
    return end;
}

/* The columns of the view that the word before the dot is, or is an alias of. */
static void offer_qualified_columns(struct sql_words *words, sqlite3 *db, const char *text)
{
    const char *dot = words->typed - 1;
    const char *start = word_before(text, dot);
    char *sql = memory_format(
        "WITH given(alias, text) AS (VALUES (lower('%.*s'), replace(lower(?1), ' as ', ' ') || ' "
        "'))"
        "SELECT c.name FROM given, (" SQL_VIEW_NAMES
        ") v, pragma_table_info(v.name) c WHERE v.name = alias"
        " OR text GLOB '*[^a-z0-9_]' || v.name || ' ' || alias || '[^a-z0-9_.]*'",
        (int)(dot - start), start);
    offer_selected(words, db, sql, text);
    free(sql);
    /* It may stand for a subquery, or not be declared yet. */
    if (words->count == 0)
        offer_columns(words, db, text);
}

static void offer_sql(struct sql_words *words, sqlite3 *db, const char *text)
{
    if (words->typed == text) {
        offer_queries(words);
    } else if (words->typed[-1] == '.') {
        offer_qualified_columns(words, db, text);
        return;
    } else if (follows(text, words->typed, "from") || follows(text, words->typed, "join")) {
        offer_selected(words, db, SQL_VIEW_NAMES, NULL);
        offer_functions(words, true);
    } else {
        offer_columns(words, db, text);
        offer_functions(words, false);
    }
    if (words->count == 0)
        offer_keywords(words);
}

static void offer_arguments(struct sql_words *words, sqlite3 *db, const char *name)
{
    const struct named_query *query = named_query_find(name);
    if (query && named_query_takes_name(query))
        offer_selected(words, db, "SELECT name FROM summary", NULL);
    for (const struct sql_command *command = sql_commands; command->name; command++) {
        if (strcmp(name, command->name) != 0)
            continue;
        if (strcmp(command->argument, "[VIEW]") == 0)
            offer_selected(words, db, SQL_VIEW_NAMES, NULL);
        else if (strcmp(command->argument, "[NAME]") == 0)
            offer_queries(words);
        else
            for (const char *at = command->argument; *at; at += *at == '|') {
                offer(words, memory_copy_text(at, strcspn(at, "|")));
                at = strchrnul(at, '|');
            }
    }
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void sort_distinct(struct sql_words *words)
{
    if (words->count == 0)
        return;
    qsort(words->items, words->count, sizeof *words->items, compare_words);
    size_t kept = 1;
    for (size_t i = 1; i < words->count; i++) {
        if (strcmp(words->items[i], words->items[kept - 1]) == 0)
            free(words->items[i]);
        else
            words->items[kept++] = words->items[i];
    }
    words->count = kept;
}

static struct sql_words words_between(const char *start, const char *end)
{
    return (struct sql_words){.typed = start, .typed_size = (size_t)(end - start)};
}

struct sql_words sql_words_find(sqlite3 *db, const char *text, size_t cursor)
{
    const char *end = text + cursor;
    const char *start = skip_blanks_and_comments(text);
    const char *blank = strchrnul(start, ' ');
    struct sql_words words = {0};
    if (start > end)
        return words;
    if (blank < end && sql_command_begins(start)) {
        char *name = memory_copy_text(start, (size_t)(blank - start));
        while (blank < end && *blank == ' ')
            blank++;
        words = words_between(blank, end);
        offer_arguments(&words, db, name);
        free(name);
    } else if (*start == '.') {
        words = words_between(start, end);
        for (const struct sql_command *command = sql_commands; command->name; command++)
            offer(&words, memory_format("%s", command->name));
    } else {
        words = words_between(word_before(start, end), end);
        offer_sql(&words, db, start);
    }
    sort_distinct(&words);
    return words;
}

char *sql_words_addition(const struct sql_words *words)
{
    if (words->count == 0)
        return memory_copy_text("", 0);
    const char *first = words->items[0] + words->typed_size;
    const char *last = *ARRAY_LAST(words) + words->typed_size;
    size_t size = 0;
    while (first[size] && first[size] == last[size])
        size++;
    while (size > 0 && ((unsigned char)first[size] & 0xc0) == 0x80) /* inside a character */
        size--;
    return memory_copy_text(first, size);
}

void sql_words_free(struct sql_words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    ARRAY_FREE(words);
}
