#include "analyzer/db/merge/columns.h"

static bool is_key(const struct table_rule *table, const struct column_rule *rule)
{
    return table->is_dictionary_too ? rule == table->columns : rule->is_key;
}

static bool is_listed(const struct table_rule *table, const char *column, unsigned form)
{
    const struct column_rule *rule = column_rule_find(table, column);
    if (form & GROUP_ONLY)
        return table->group != NULL ? is_among_words(column, table->group) : is_key(table, rule);
    if (form & KEYS_ONLY)
        return form & COMBINED ? is_key(table, rule) : rule->is_key;
    return true;
}

static void append_column(sqlite3_str *list, const struct column_rule *rule, const char *column,
                          unsigned form)
{
    if (sqlite3_str_length(list) > 0)
        sqlite3_str_appendall(list, ", ");
    if (form & UNINDEXED)
        sqlite3_str_appendall(list, "+");
    if (form & MOVED && rule->space != NO_ID)
        sqlite3_str_appendf(list, "moved(%d, %s)", rule->space, column);
    else
        sqlite3_str_appendf(list, form & COMBINED && rule->combined ? rule->combined : "%s",
                            column);
    if (form & NAMED)
        sqlite3_str_appendf(list, " AS %s", column);
}

char *column_list(struct sequence *sequence, const struct table_rule *table, unsigned form)
{
    enum {
        NAME = 1,
        PLACE_IN_PRIMARY_KEY = 5,
    };
    sqlite3_str *list = sqlite3_str_new(NULL);
    sqlite3_stmt *row = sequence_query(sequence, "PRAGMA main.table_info(%s)", table->name);
    while (sequence_step(sequence, row)) {
        const char *column = sequence_text(row, NAME);
        const struct column_rule *rule = column_rule_find(table, column);
        if (rule == NULL)
            sequence_fail(sequence, "%s has an unknown column, %s", table->name, column);
        else if (form & PRIMARY_KEY_ONLY ? sqlite3_column_int(row, PLACE_IN_PRIMARY_KEY) > 0
                                         : is_listed(table, column, form))
            append_column(list, rule, column, form);
    }
    sequence_check(sequence, sqlite3_str_errcode(list));
    return sqlite3_str_finish(list);
}
