/* Seeded samples go to the sink, and as flat rows to a model: one for each sample, and one for each
 * function on its stack. Plain SQL over those must give what the views give. */
#include "analyzer/base/memory.h"
#include "analyzer/db/database.h"
#include "analyzer/db/merge/merge.h"
#include "tests/unit/support/sink_fixture.h"
#include "tests/unit/support/trace_fixture.h"

#include <string.h>
#include <unistd.h>

enum {
    FRAMES = 12,
    MAX_INLINED = 3,
    STACKS = 80,
    THREADS = 2,
    STEPS = 250,
    MAX_DEPTH = 4,
    SEEDS = 4,
};

static const char *const functions[] = {"main", "parse", "unify", "emit", "malloc"};
static const char *const span_names[] = {"typing", "codegen", "link"};

static const char model_tables[] =
    "CREATE TEMP TABLE event(id INTEGER PRIMARY KEY, thread, ts, span_name, cpu, wait, n, bytes);"
    "CREATE TEMP TABLE call(event INT, depth, function, file, line, PRIMARY KEY (event, depth));";

struct model_thread {
    struct sink_track *track;
    int number;
    unsigned depth;
    const char *open[MAX_DEPTH];
};

struct model {
    struct sink_fixture fixture;
    sqlite3_str *sql;
    uint64_t random;
    int events;
    int threads;
    struct source_frame sources[FRAMES][MAX_INLINED];
    size_t source_counts[FRAMES];
    struct {
        uint32_t caller;
        unsigned frame;
    } stacks[STACKS + 1];
};

static unsigned pick(struct model *model, size_t limit)
{
    return (unsigned)((random_next(&model->random) >> 16) % limit);
}

static uint32_t name_of(struct sink_fixture *fixture, const char *text)
{
    return sink_name(fixture->sink, text, strlen(text));
}

/* With so few functions, most stacks are recursive. */
static void invent_frames(struct model *model)
{
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        const size_t count = model->source_counts[frame] = 1 + pick(model, MAX_INLINED);
        for (size_t index = 0; index < count; index++) {
            struct source_frame *source = &model->sources[frame][index];
            source->function = functions[pick(model, COUNT_OF(functions))];
            source->file = pick(model, 4) == 0 ? "b.c" : "a.c";
            source->line = 1 + pick(model, 3);
            source->inlined = index + 1 < count;
        }
    }
}

static void feed_stacks(struct model *model)
{
    struct sink *sink = model->fixture.sink;
    for (uint32_t stack = 1; stack <= STACKS; stack++) {
        const unsigned frame = model->stacks[stack].frame = pick(model, FRAMES);
        model->stacks[stack].caller = pick(model, stack);
        const struct sink_frame call = {
            .module = sink_module(sink, "/bin/program", "ab", 0),
            .module_path = "/bin/program",
            .address = 0x1000 + frame,
            .sources = {model->sources[frame], model->source_counts[frame]},
        };
        sink_stack(sink, model->stacks[stack].caller, sink_frame(sink, &call));
    }
}

static void model_calls(struct model *model, uint32_t stack)
{
    static const char insert[] = "INSERT INTO call VALUES (%d, %d, %Q, %Q, nullif(%u, 0));";
    if (stack == 0 || stack == SINK_RECORDER_STACK) {
        sqlite3_str_appendf(model->sql, insert, model->events, 0,
                            stack == 0 ? "(unknown)" : "(passtrace)", NULL, 0);
        return;
    }
    for (int depth = 0; stack != 0; stack = model->stacks[stack].caller) {
        const unsigned frame = model->stacks[stack].frame;
        for (size_t index = 0; index < model->source_counts[frame]; index++) {
            const struct source_frame *source = &model->sources[frame][index];
            sqlite3_str_appendf(model->sql, insert, model->events, depth++, source->function,
                                source->file, source->line);
        }
    }
}

static void feed_event(struct model *model, const struct model_thread *thread, int64_t ts)
{
    sqlite3_str_appendf(model->sql, "INSERT INTO event VALUES (%d, %d, %lld, %Q, ", ++model->events,
                        thread->number, (long long)ts,
                        thread->depth > 0 ? thread->open[thread->depth - 1] : NULL);
    const unsigned amount = 1 + pick(model, 1000);
    uint32_t stack = pick(model, STACKS + 1);
    const unsigned kind = pick(model, 8);
    if (kind < 2) {
        const struct sink_block block = {.ts = ts,
                                         .heap = name_of(&model->fixture, "malloc"),
                                         .address = 4096 * (uint64_t)model->events,
                                         .size = amount};
        sink_alloc_from(thread->track, &block, &(struct sink_origin){.stack = stack});
        sqlite3_str_appendf(model->sql, "NULL, NULL, NULL, %u);", amount);
    } else if (kind < 4) {
        sink_sample(thread->track, ts, &(struct sink_weight){stack, SINK_WAITING, amount, 0},
                    name_of(&model->fixture, "poll"));
        sqlite3_str_appendf(model->sql, "0, %u, 0, NULL);", amount);
    } else {
        stack = pick(model, 20) == 0 ? SINK_RECORDER_STACK : stack;
        sink_sample(thread->track, ts, &(struct sink_weight){stack, SINK_RUNNING, amount, 1}, 0);
        sqlite3_str_appendf(model->sql, "%u, 0, 1, NULL);", amount);
    }
    model_calls(model, stack);
}

static void feed_input(struct model *model)
{
    fixture_input(&model->fixture, NULL);
    feed_stacks(model);
    struct model_thread threads[THREADS] = {0};
    for (int index = 0; index < THREADS; index++) {
        threads[index].number = ++model->threads;
        threads[index].track = fixture_thread(&model->fixture, model->threads);
    }
    for (int64_t ts = 0; ts < STEPS; ts++) {
        struct model_thread *thread = &threads[pick(model, THREADS)];
        const unsigned step = pick(model, 8);
        if (step == 0 && thread->depth < MAX_DEPTH) {
            const char *name = span_names[pick(model, COUNT_OF(span_names))];
            thread->open[thread->depth++] = name;
            fixture_begin(&model->fixture, thread->track, ts, name, NULL);
        } else if (step == 1 && thread->depth > 0) {
            thread->depth--;
            sink_end(thread->track, ts, 0);
        } else {
            feed_event(model, thread, ts);
        }
    }
}

/* Two inputs, whose stacks differ. The fixture is left to be finished. */
static void feed_run(struct model *model, bool keeps_rows)
{
    fixture_start(&model->fixture, keeps_rows);
    if (keeps_rows)
        sink_keep_stacks(model->fixture.sink);
    feed_input(model);
    feed_input(model);
}

static struct model model_start(uint64_t seed)
{
    struct model model = {.sql = sqlite3_str_new(NULL), .random = seed};
    sqlite3_str_appendall(model.sql, model_tables);
    invent_frames(&model);
    return model;
}

static void model_load(struct model *model, sqlite3 *db)
{
    char *sql = sqlite3_str_finish(model->sql);
    assert_rows(db, sql, "");
    sqlite3_free(sql);
}

static void assert_same(sqlite3 *db, const char *view, const char *expected)
{
    char *sql = memory_format("WITH v AS (%s), m AS (%s) SELECT * FROM (SELECT * FROM v EXCEPT"
                              " SELECT * FROM m) UNION ALL SELECT * FROM (SELECT * FROM m EXCEPT"
                              " SELECT * FROM v)",
                              view, expected);
    assert_rows(db, sql, "");
    free(sql);
    sql = memory_format("SELECT count(*) > 0, count(*) = (SELECT count(*) FROM (%s)) FROM (%s)",
                        view, expected);
    assert_rows(db, sql, "1|1");
    free(sql);
}

#define TIMES "cpu_dur, self_cpu_dur, wait_dur, self_wait_dur, samples, self_samples"
#define MODEL_TIMES "sum(cpu), sum(cpu * self), sum(wait), sum(wait * self), sum(n), sum(n * self)"
/* Each place once for an event, however often it is on the stack. Bytes pass the allocator by. */
#define PLACES(keys)                                                                     \
    " FROM event JOIN (SELECT event, " keys ", min(depth) = min(innermost) AS self FROM" \
    " (SELECT *, min(depth) OVER (PARTITION BY event) AS innermost FROM"                 \
    "  (SELECT c.* FROM call c JOIN event ON id = c.event WHERE bytes IS NULL OR"        \
    "   function != 'malloc' UNION ALL SELECT id, 0, '(unknown)', NULL, NULL FROM event" \
    "   WHERE bytes AND id NOT IN (SELECT event FROM call WHERE function != 'malloc')))" \
    " GROUP BY event, " keys ") ON id = event"

static void check_roll_ups(sqlite3 *db)
{
    assert_same(db, "SELECT function, file, " TIMES " FROM function_time",
                "SELECT function, file, " MODEL_TIMES PLACES(
                    "function, file") " WHERE bytes IS NULL GROUP BY 1, 2");
    assert_same(db, "SELECT function, file, line, " TIMES " FROM line_time",
                "SELECT function, file, line, " MODEL_TIMES PLACES(
                    "function, file, line") " WHERE bytes IS NULL GROUP BY 1, 2, 3");
    assert_same(
        db, "SELECT span_name, function, file, " TIMES " FROM span_function WHERE cpu_dur NOT NULL",
        "SELECT span_name, function, file, " MODEL_TIMES PLACES(
            "function, file") " WHERE bytes IS NULL GROUP BY 1, 2, 3");
    assert_same(db,
                "SELECT function, file, l.cpu_dur FROM function_time JOIN line_time l"
                " USING (function, file, line)",
                "SELECT function, file, max(cpu_dur) FROM line_time WHERE line GROUP BY 1, 2");
    assert_same(db,
                "SELECT name, sum(cpu_dur), sum(wait_dur), sum(samples) FROM path_time"
                " LEFT JOIN call_tree ON id = path_id GROUP BY 1",
                "SELECT span_name, sum(cpu), sum(wait), sum(n) FROM event GROUP BY 1");
    assert_same(db, "SELECT tid, cpu_dur, runnable_dur FROM thread",
                "SELECT thread, sum(cpu), NULL FROM event GROUP BY 1");
    assert_same(db, "SELECT upid, cpu_dur FROM process",
                "SELECT (thread + 1) / 2, sum(cpu) FROM event GROUP BY 1");
}

#define INNERMOST                                                        \
    "ifnull((SELECT function FROM stack JOIN frame f ON f.id = frame_id" \
    " WHERE stack.id = stack_id AND position = 0), '(unknown)')"

static void check_rows(sqlite3 *db)
{
    assert_same(
        db,
        "SELECT reason, function, file, line, span_name, wait_dur, waits, max_dur FROM call_wait",
        "SELECT 'poll', nullif(function, '(unknown)'), file, line, span_name, sum(wait), count(*), "
        "max(wait)"
        " FROM event JOIN call ON id = event WHERE depth = 0 AND n = 0 AND bytes IS NULL"
        " AND function <> '(passtrace)' GROUP BY 2, 3, 4, 5");
    assert_same(db,
                "SELECT span_name, function, file, " TIMES ", alloc_bytes, self_alloc_bytes"
                " FROM span_function",
                "SELECT span_name, function, file, " MODEL_TIMES
                ", sum(bytes), sum(bytes * self)" PLACES("function, file") " GROUP BY 1, 2, 3");
    assert_same(db,
                "SELECT (SELECT tid FROM thread WHERE utid = s.utid), ts, (SELECT name FROM span"
                " WHERE id = span_id), state, dur, samples, reason, " INNERMOST " FROM sample s",
                "SELECT thread, ts, span_name, iif(n, 'running', 'waiting'), cpu + wait, n,"
                " iif(n, NULL, 'poll'), function FROM event JOIN call ON id = event"
                " WHERE depth = 0 AND bytes IS NULL");
    assert_same(db,
                "SELECT stack_id, upid, (SELECT name FROM call_tree WHERE id = path_id),"
                " sum(cpu_dur + wait_dur), sum(samples) FROM stack_time GROUP BY 1, 2, 3",
                "SELECT stack_id, (SELECT upid FROM thread WHERE utid = s.utid), (SELECT name FROM"
                " span WHERE id = span_id), sum(dur), sum(samples) FROM sample s GROUP BY 1, 2, 3");
}

static void the_views_agree_with_a_model(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        const bool keeps_rows = seed % 2 == 0;
        struct model model = model_start(seed);
        feed_run(&model, keeps_rows);
        sqlite3 *db = fixture_finish(&model.fixture);
        model_load(&model, db);
        check_roll_ups(db);
        if (keeps_rows)
            check_rows(db);
        else
            assert_rows(db,
                        "SELECT utid FROM sample GROUP BY utid HAVING count(*) > 1" /* its last */
                        " UNION ALL SELECT upid FROM stack_time",
                        "");
        sqlite3_close(db);
    }
}

static int never(void *context)
{
    (void)context;
    return 0;
}

static int run_in_file(struct model *model, int number)
{
    invent_frames(model);
    feed_run(model, true);
    STORE_RUN(model->fixture.store, "INSERT INTO _run(number) VALUES (?)", cell_id(number));
    const int descriptor = dup(model->fixture.descriptor);
    sqlite3_close(fixture_finish(&model->fixture));
    return descriptor;
}

static void merged_runs_agree_with_the_model_of_both(void **state)
{
    (void)state;
    struct error error = {""};
    struct model model = model_start(SEEDS + 1);
    const int first = run_in_file(&model, 1);
    const int second = run_in_file(&model, 2);
    struct merge *merge = merge_begin(first, &(struct merge_job){"test", never, NULL});
    merge_add(merge, second);
    merge_end(merge, &error);
    assert_string_equal(error.message, "");
    sqlite3 *db = database_open_descriptor(first, "test", &error);
    assert_non_null(db);
    model_load(&model, db);
    check_roll_ups(db);
    check_rows(db);
    sqlite3_close(db);
    close(first);
    close(second);
}

static void a_profile_that_only_counts_has_no_times(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    fixture_start(&fixture, true);
    fixture_input(&fixture, NULL);
    struct sink *sink = fixture.sink;
    const uint32_t outer = sink_call(sink, 0, "main", "a.js", 3);
    const uint32_t cut_short = sink_call(sink, 0, NULL, NULL, 0);
    assert_int_equal(sink_call(sink, 0, "main", "a.js", 3), outer);
    const uint32_t stacks[] = {outer, sink_call(sink, outer, "work", NULL, 0),
                               sink_call(sink, cut_short, "work", NULL, 0)};
    for (size_t index = 0; index < COUNT_OF(stacks); index++)
        sink_stack_total(
            sink, fixture.upid,
            &(struct sink_weight){stacks[index], SINK_RUNNING, SINK_UNKNOWN, 10 << index});
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db, "SELECT function, file, line, " TIMES " FROM function_time ORDER BY 1",
                "(unknown)|-|-|-|-|-|-|40|0 / main|a.js|3|-|-|-|-|30|10 / work|-|-|-|-|-|-|60|60");
    assert_rows(db, "SELECT cpu_dur, (SELECT count(*) FROM sample) FROM process", "-|0");
    sqlite3_close(db);
}

static void a_wait_that_never_ends_always_has_a_row(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    fixture_start(&fixture, false);
    fixture_input(&fixture, NULL);
    struct sink_track *track = fixture_thread(&fixture, 1);
    const struct sink_weight wait = {sink_call(fixture.sink, 0, "take", NULL, 0), SINK_WAITING, 50,
                                     0};
    fixture_begin(&fixture, track, 0, "request", NULL);
    sink_sample(track, 10, &wait, name_of(&fixture, "read"));
    sink_unfinished_wait(track, 70, &wait, name_of(&fixture, "lock"));
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db,
                "SELECT ts, dur, reason, unfinished, " INNERMOST ","
                " (SELECT name FROM unfinished_span WHERE id = span_id) FROM sample",
                "70|50|lock|1|take|request");
    assert_rows(db, "SELECT function, self_wait_dur FROM function_time", "take|100");
    sqlite3_close(db);
}

static void the_kernels_times_replace_those_of_samples(void **state)
{
    (void)state;
    struct sink_fixture fixture;
    fixture_start(&fixture, false);
    for (int input = 0; input < 2; input++) {
        fixture_input(&fixture, NULL);
        struct sink_track *counted = fixture_thread(&fixture, 1);
        struct sink_track *sampled = fixture_thread(&fixture, 2);
        fixture_thread(&fixture, 3);
        sink_sample(counted, 1, &(struct sink_weight){0, SINK_RUNNING, 4, 1}, 0);
        sink_sample(sampled, 1, &(struct sink_weight){0, SINK_RUNNING, 4, 1}, 0);
        sink_thread_times(counted, (struct sink_core_times){5, 2});
        sink_thread_times(counted, (struct sink_core_times){7, -1});
    }
    sink_process_times(fixture.sink, fixture.upid, (struct sink_core_times){20, -1});
    sqlite3 *db = fixture_finish(&fixture);
    assert_rows(db, "SELECT cpu_dur, runnable_dur FROM thread WHERE upid = 1 ORDER BY tid",
                "7|2 / 4|- / -|-");
    assert_rows(db, "SELECT cpu_dur, runnable_dur FROM process ORDER BY upid", "11|2 / 20|2");
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_views_agree_with_a_model),
        cmocka_unit_test(merged_runs_agree_with_the_model_of_both),
        cmocka_unit_test(a_profile_that_only_counts_has_no_times),
        cmocka_unit_test(a_wait_that_never_ends_always_has_a_row),
        cmocka_unit_test(the_kernels_times_replace_those_of_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
