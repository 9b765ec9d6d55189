#include "tests/unit/support/well_formed.h"

#include "format/read/list.h"
#include "format/read/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_EVENTS = 300000 /* a gap of a few bytes may stand for 65,535 spans */
};

struct thread {
    int64_t time;
    uint32_t depth;
    bool ended;
};

static void require(bool holds, const char *promise)
{
    if (!holds) {
        fprintf(stderr, "the reader broke its promise that %s\n", promise);
        abort();
    }
}

static void follow(struct thread *thread, const struct trace_event *event)
{
    require(!thread->ended, "nothing follows a thread's end");
    require(event->time >= thread->time, "a thread's times never fall");
    require(event->type != TRACE_END || thread->depth > 0, "each end has its begin");
    thread->time = event->time;
    thread->depth += event->type == TRACE_BEGIN;
    thread->depth -= event->type == TRACE_END;
    thread->ended = event->type == TRACE_THREAD_END;
    require(!thread->ended || thread->depth == 0, "each begin has its end");
}

/* Reads the texts, so that a sanitizer sees any that is out of bounds. */
static void touch_texts(const struct trace_reader *reader, const struct trace_event *event)
{
    static volatile char last_byte;
    require(strlen(trace_name(reader, event->name)) <= RECORD_MAX_TEXT &&
                event->record.text_size <= RECORD_MAX_TEXT,
            "texts are within the limit");
    if (event->record.text_size > 0)
        last_byte = event->record.text[event->record.text_size - 1];
    (void)last_byte;
}

void require_well_formed(const char *path)
{
    struct error error;
    struct trace_reader *reader = trace_open(path, &error);
    if (reader == NULL) {
        require(strstr(error.message, path) != NULL, "an error names the file");
        return;
    }
    LIST(struct thread) threads = {0};
    const struct trace_event *event = NULL;
    for (unsigned i = 0; i < MAX_EVENTS && (event = trace_next(reader)) != NULL; i++) {
        if (event->type == TRACE_THREAD_START)
            require(event->thread == threads.count && LIST_ADD(threads, (struct thread){0}),
                    "threads are numbered as they start");
        require(event->thread < threads.count, "a thread's start comes first");
        follow(&threads.items[event->thread], event);
        touch_texts(reader, event);
    }
    require(!trace_failed(reader, &error), "damage never stops it");
    for (size_t i = 0; event == NULL && i < threads.count; i++)
        require(threads.items[i].ended, "each thread ends");
    free(threads.items);
    trace_close(reader);
}
