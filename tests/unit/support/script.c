#include "tests/unit/support/script.h"

#include "tests/unit/support/trace_fixture.h"

#include <inttypes.h>
#include <passtrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static passtrace_name names[SCRIPT_NAMES];

void script_intern_names(void)
{
    for (unsigned i = 0; i < SCRIPT_NAMES; i++) {
        char text[16];
        snprintf(text, sizeof text, "n%u", i);
        names[i] = passtrace_intern(text);
    }
}

struct script script_start(uint64_t seed)
{
    return (struct script){.random = seed};
}

struct step script_next(struct script *script)
{
    const uint64_t random = random_next(&script->random);
    const unsigned choice = random % 32;
    struct step step = {.name = (unsigned)(random >> 8) % SCRIPT_NAMES};
    script->steps++;
    if (script->is_in_fiber) {
        step.kind = STEP_LEAVE_FIBER;
        script->is_in_fiber = false;
        script->depth--;
    } else if (choice == 4 && script->depth < SCRIPT_MAX_DEPTH) {
        step.kind = STEP_ENTER_FIBER;
        step.address = random_next(&script->random) | 1;
        script->is_in_fiber = true;
        script->open[script->depth++] = (unsigned)-1;
    } else if (choice == 5 || choice >= 30) {
        step.kind = STEP_RECORD;
        step.record = RECORD_SPAN_ARG + (random >> 32) % 4;
        step.address = random_next(&script->random) >> (random >> 40) % 64;
    } else if (choice < 3) {
        step.kind = choice == 0 ? STEP_MARK : choice == 1 ? STEP_ALLOC : STEP_FREE;
        step.address = random_next(&script->random) >> (random >> 40) % 64 | 1;
        step.size = script->steps;
    } else if (script->depth == 0 || (choice < 18 && script->depth < SCRIPT_MAX_DEPTH)) {
        step.kind = STEP_BEGIN;
        script->open[script->depth++] = step.name;
        if (choice == 3)
            snprintf(step.detail, sizeof step.detail, "%" PRIu64 "%.*s", script->steps,
                     (int)(random >> 40) % 20, "--------------------");
    } else {
        step.kind = STEP_END;
        script->depth--;
    }
    return step;
}

static void play_record(const struct step *step)
{
    if (step->record == RECORD_SPAN_ARG)
        passtrace_arg_int(names[step->name], (int64_t)step->address);
    else if (step->record == RECORD_ASYNC_BEGIN)
        passtrace_async_begin(names[step->name], step->address);
    else if (step->record == RECORD_ASYNC_END)
        passtrace_async_end(step->address);
    else
        passtrace_link(step->address);
}

void script_play(struct script *script, uint64_t steps)
{
    for (uint64_t i = 0; i < steps; i++) {
        const struct step step = script_next(script);
        if (step.kind == STEP_BEGIN && step.detail[0] != '\0')
            passtrace_begin_detail(names[step.name], step.detail);
        else if (step.kind == STEP_BEGIN)
            passtrace_begin(names[step.name]);
        else if (step.kind == STEP_END)
            passtrace_end();
        else if (step.kind == STEP_MARK)
            passtrace_mark(names[step.name]);
        else if (step.kind == STEP_RECORD)
            play_record(&step);
        else if (step.kind == STEP_ENTER_FIBER || step.kind == STEP_LEAVE_FIBER)
            passtrace_fiber_switch(step.address);
        else if (step.kind == STEP_ALLOC)
            passtrace_alloc((const void *)step.address, step.size);
        else
            passtrace_free((const void *)step.address);
    }
}

int script_name_number(const struct trace_reader *reader, uint32_t name)
{
    const char *text = trace_name(reader, name);
    return text[0] == 'n' ? (int)strtol(text + 1, NULL, 10) : -1;
}

bool step_matches(const struct step *step, const struct trace_reader *reader,
                  const struct trace_event *event)
{
    const struct record *record = &event->record;
    switch (step->kind) {
    case STEP_BEGIN:
        return event->type == TRACE_BEGIN &&
               script_name_number(reader, event->name) == (int)step->name &&
               record->text_size == strlen(step->detail) &&
               (record->text_size == 0 ||
                memcmp(record->text, step->detail, record->text_size) == 0);
    case STEP_END:
        return event->type == TRACE_END;
    case STEP_MARK:
        return event->type == TRACE_RECORD && record->kind == RECORD_MARK &&
               script_name_number(reader, event->name) == (int)step->name;
    case STEP_RECORD:
        return event->type == TRACE_RECORD && record->kind == step->record &&
               (uint64_t)record_value(record, 0, 0) == step->address &&
               script_name_number(reader, event->name) ==
                   (step->record <= RECORD_ASYNC_BEGIN ? (int)step->name : -1);
    case STEP_ENTER_FIBER:
        return event->type == TRACE_BEGIN && record->kind == RECORD_FIBER &&
               (uint64_t)record_value(record, FIBER_ID, 0) == step->address;
    case STEP_LEAVE_FIBER:
        return event->type == TRACE_END && record->kind == RECORD_FIBER;
    case STEP_ALLOC:
        return event->type == TRACE_ALLOC && event->address == step->address &&
               event->size == step->size;
    default:
        return event->type == TRACE_FREE && event->address == step->address;
    }
}

void script_name_thread(uint64_t seed)
{
    char name[32];
    snprintf(name, sizeof name, "seed %" PRIu64, seed);
    passtrace_thread_name(name);
}

uint64_t seed_of_thread(const struct trace_reader *reader, const struct trace_event *start)
{
    const char *name = trace_name(reader, start->name);
    return strncmp(name, "seed ", 5) == 0 ? strtoull(name + 5, NULL, 10) : 0;
}
