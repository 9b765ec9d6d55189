#include "analyzer/query/code/time_facts.h"

#include "analyzer/model/function_names.h"
#include "analyzer/query/rows.h"

/* clang-format off */
/* Of a row of `call_tree`: the preload library names a thread's life after it or its program. */
#define IS_LIFE \
    "(parent_id IS NULL AND (name GLOB '* (thread)' OR name IN (SELECT coalesce(p.name, '')" \
    " FROM process p WHERE alloc_mode <> 'explicit' UNION SELECT coalesce(t.name, '') FROM thread t" \
    " JOIN process USING (upid) WHERE alloc_mode <> 'explicit')))"
/* Both, since a selection may leave no such span, and a thread may have changed its name. */
#define HAS_SPANS \
    "EXISTS (SELECT 1 FROM call_tree WHERE NOT " IS_LIFE ")" \
    " AND (EXISTS (SELECT 1 FROM thread WHERE busy_dur > 0)" \
    " OR EXISTS (SELECT 1 FROM call_tree WHERE parent_id NOT NULL)" \
    " OR EXISTS (SELECT 1 FROM process_track)" \
    " OR NOT EXISTS (SELECT 1 FROM process WHERE alloc_mode <> 'explicit')" \
    " OR EXISTS (SELECT 1 FROM input WHERE format <> 'passtrace'))"

/* Of a thread: a killed one's times end at a heartbeat, and rotation drops old waits. */
#define HAS_WHOLE_LIFE \
    "upid IN (SELECT upid FROM process WHERE ending IN ('exited', 'executed', 'stopped'))" \
    " AND NOT EXISTS (SELECT 1 FROM diagnostic WHERE kind = 'rotated')"

static const char facts_query[] =
    "SELECT * FROM"
    " (SELECT " KNOWN_SUM("samples") "," KNOWN_SUM("cpu_dur") ", max(wait_dur) > 0 FROM path_time),"
    " (SELECT " KNOWN_SUM("cpu_dur") "," KNOWN_SUM("runnable_dur") " FROM process),"
    " (SELECT max(iif(function = '" RECORDER_FUNCTION "', self_cpu_dur, NULL)),"
    "  max(iif(function = '" UNKNOWN_FUNCTION "', samples, 0)),"
    "  CAST(total(self_samples * (function GLOB '0x*')) AS INT) FROM function_time),"
    " (SELECT " HAS_SPANS "),"
    " (SELECT max(cpu_source = 'perf'), max(cpu_source = 'timer') FROM process),"
    " (SELECT CAST(max(0, total(known_dur - cpu_dur - runnable_dur)"
    "  - (SELECT total(wait_dur) FROM path_time)) AS INT), CAST(total(known_dur) AS INT)"
    "  FROM thread WHERE cpu_dur NOT NULL AND runnable_dur NOT NULL AND " HAS_WHOLE_LIFE ")";

/* The programs that replaced one another by exec count apart, each under its own name. */
static const char programs_query[] =
    "SELECT coalesce(name, '(unknown)'), NULL, count(*)," KNOWN_SUM("cpu_dur") ","
    KNOWN_SUM("runnable_dur") " FROM process WHERE cpu_dur > 0 GROUP BY 1 ORDER BY 4 DESC, 1";

static const char threads_query[] =
    "SELECT coalesce(p.name, '(unknown)'), coalesce(t.name, '(unknown)'), count(*),"
    KNOWN_SUM("t.cpu_dur") "," KNOWN_SUM("t.runnable_dur") " FROM thread t JOIN process p"
    " USING (upid) WHERE t.cpu_dur > 0 GROUP BY 1, 2 ORDER BY 4 DESC, 1, 2";

/* Idle is under a twentieth of the time on a core. Without samples, that of all threads of the
 * name counts, of which the kernel keeps 15 bytes. */
static const char idle_query[] =
    "SELECT id, name, self_dur FROM call_tree LEFT JOIN (SELECT path_id, total(cpu_dur) AS busy"
    " FROM path_time GROUP BY 1) ON path_id = id WHERE " IS_LIFE
    " AND iif(EXISTS (SELECT 1 FROM path_time WHERE cpu_dur > 0), coalesce(busy, 0),"
    "  (SELECT " KNOWN_SUM("cpu_dur") " FROM thread t"
    "   WHERE t.name = substr(replace(call_tree.name, ' (thread)', ''), 1, 15))) * 20 < self_dur"
    " AND " HAS_SPANS
    " ORDER BY 3 DESC, 1";
/* clang-format on */

static void take_facts(void *context, sqlite3_stmt *row)
{
    struct time_facts *facts = context;
    *facts = (struct time_facts){
        .samples = row_number(row, 0),
        .sampled_dur = row_number(row, 1),
        .has_waits = row_number(row, 2) > 0,
        .cpu_dur = row_number(row, 3),
        .runnable_dur = row_number(row, 4),
        .recorder_dur = row_number(row, 5),
        .cut_samples = row_number(row, 6),
        .unnamed_samples = row_number(row, 7),
        .has_spans = row_number(row, 8) > 0,
        .unexplained_dur = row_number(row, 11),
        .lives_dur = row_number(row, 12),
    };
    const bool has_timer = row_number(row, 10) > 0;
    if (row_number(row, 9) > 0)
        facts->source = has_timer ? "perf events and timers" : "perf events";
    else if (has_timer)
        facts->source = "timers";
    if (facts->sampled_dur > 0 || facts->samples > 0)
        facts->running =
            measure_find(facts->sampled_dur > 0 ? "self-cpu" : "self-samples", BY_FUNCTION);
}

bool time_facts_load(sqlite3 *db, struct time_facts *facts, struct error *error)
{
    *facts = (struct time_facts){0};
    return rows_each(db, facts_query, take_facts, facts, error);
}

static void take_user(void *context, sqlite3_stmt *row)
{
    core_users *users = context;
    ARRAY_PUSH(users,
               (struct core_user){row_text(row, 0), row_optional_text(row, 1), row_number(row, 2),
                                  row_number(row, 3), row_number(row, 4)});
}

bool core_users_load(sqlite3 *db, bool by_thread, core_users *users, struct error *error)
{
    *users = (core_users){0};
    return rows_each(db, by_thread ? threads_query : programs_query, take_user, users, error);
}

void core_users_free(core_users *users)
{
    for (size_t index = 0; index < users->count; index++) {
        free(users->items[index].program);
        free(users->items[index].thread);
    }
    ARRAY_FREE(users);
}

static void take_life(void *context, sqlite3_stmt *row)
{
    idle_lives *lives = context;
    ARRAY_PUSH(lives, (struct idle_life){row_number(row, 0), row_text(row, 1), row_number(row, 2)});
}

bool idle_lives_load(sqlite3 *db, idle_lives *lives, struct error *error)
{
    *lives = (idle_lives){0};
    return rows_each(db, idle_query, take_life, lives, error);
}

void idle_lives_free(idle_lives *lives)
{
    for (size_t index = 0; index < lives->count; index++)
        free(lives->items[index].name);
    ARRAY_FREE(lives);
}
