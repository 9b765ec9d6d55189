#include "tests/unit/support/replay.h"

#include "tests/unit/support/trace_fixture.h"

enum {
    MAX_SEEN = 64
};

/* A running flight recorder can reuse the chunk that names the spans open at the ring's start. */
static bool was_overtaken(const struct trace_reader *reader)
{
    return trace_process(reader)->ending == ENDING_RUNNING && problem_count(reader, "rotated") > 0;
}

static void follow(struct replayed_thread *thread, const struct trace_reader *reader,
                   const struct trace_event *event)
{
    if (event->type == TRACE_BEGIN) {
        assert_true(thread->depth < SCRIPT_MAX_DEPTH);
        thread->open[thread->depth++] = script_name_number(reader, event->name);
    }
    thread->depth -= event->type == TRACE_END;
    if (event->record.kind == RECORD_GAP) {
        thread->gaps++;
        thread->is_adrift = true;
        return;
    }
    if (event->flags != 0)
        return;

    thread->kept++;
    if (thread->is_adrift && event->type != TRACE_ALLOC)
        return;
    while (thread->is_adrift && thread->script.steps + 1 < event->size)
        script_next(&thread->script);
    /* A file that was reused between two reads parts the windows, which no thread's gap tells. */
    thread->is_adrift = was_overtaken(reader) && trace_process(reader)->window_count > 1;
    thread->gaps += thread->is_adrift;
    const struct step step = script_next(&thread->script);
    assert_true(step_matches(&step, reader, event));
    assert_int_equal(thread->depth, thread->script.depth);
    for (unsigned i = 0; event->type == TRACE_ALLOC && thread->gaps == 0 && i < thread->depth; i++)
        if (thread->open[i] >= 0 || !was_overtaken(reader))
            assert_int_equal(thread->open[i], thread->script.open[i]);
}

static void refuse_damage(const struct trace_reader *reader)
{
    struct error error;
    if (trace_failed(reader, &error))
        fail_msg("%s", error.message);
    const struct trace_problem *problems = NULL;
    for (size_t i = trace_problems(reader, &problems); i > 0; i--) {
        if (problems[i - 1].is_damage)
            fail_msg("%s", problems[i - 1].message);
    }
}

struct replay replay_trace(const char *path, uint64_t first_seed)
{
    struct trace_reader *reader = open_trace(path);
    struct replay replay = {.ending = trace_process(reader)->ending,
                            .process_flags = trace_process(reader)->flags,
                            .recovered_events = trace_totals(reader)->recovered_events};
    for (unsigned i = 0; i < REPLAY_THREADS; i++)
        replay.threads[i].script = script_start(first_seed + i);

    struct replayed_thread *seen[MAX_SEEN] = {0};
    for (const struct trace_event *event; (event = trace_next(reader)) != NULL;) {
        assert_in_range(event->thread, 0, MAX_SEEN - 1);
        if (event->type == TRACE_THREAD_START && seed_of_thread(reader, event) != 0) {
            const uint64_t number = seed_of_thread(reader, event) - first_seed;
            assert_in_range(number, 0, REPLAY_THREADS - 1);
            seen[event->thread] = &replay.threads[number];
            seen[event->thread]->is_adrift = problem_count(reader, "rotated") > 0;
        } else if (event->type != TRACE_THREAD_START && event->type != TRACE_THREAD_END) {
            if (seen[event->thread] != NULL)
                follow(seen[event->thread], reader, event);
            else
                assert_int_not_equal(problem_count(reader, "rotated"), 0);
        }
    }
    refuse_damage(reader);
    replay.is_rotated = problem_count(reader, "rotated") > 0;
    trace_close(reader);
    return replay;
}
