#include "writer/requests/requests.h"

#include "writer/core/producer.h"

#include <string.h>

void argument_int(passtrace_name key, int64_t value)
{
    const struct record record = {.kind = RECORD_SPAN_ARG, .values = &value, .value_count = 1};
    producer_record(TAG_RECORD, key, &record, STAMP_OF_LAST);
}

void argument_real(passtrace_name key, double value)
{
    int64_t values[ARG_VALUE_COUNT] = {[ARG_TYPE] = ARG_REAL};
    memcpy(&values[ARG_BITS], &value, sizeof value);
    const struct record record = {
        .kind = RECORD_SPAN_ARG, .values = values, .value_count = ARG_VALUE_COUNT};
    producer_record(TAG_RECORD, key, &record, STAMP_OF_LAST);
}

void argument_text(passtrace_name key, const char *value)
{
    const int64_t values[ARG_VALUE_COUNT] = {[ARG_TYPE] = value != NULL ? ARG_TEXT : ARG_NULL};
    struct record record = {
        .kind = RECORD_SPAN_ARG, .values = values, .value_count = ARG_VALUE_COUNT};
    record_set_text(&record, value);
    producer_emit(&(struct event){.tag = TAG_RECORD, .name = key, .record = &record});
}

static void put_id(enum record_kind kind, passtrace_name name, uint64_t id)
{
    const int64_t value = (int64_t)id;
    const struct record record = {.kind = (uint8_t)kind, .values = &value, .value_count = 1};
    producer_record(TAG_RECORD, name, &record, STAMP_NOW);
}

void request_begin(passtrace_name name, uint64_t id)
{
    put_id(RECORD_ASYNC_BEGIN, name, id);
}

void request_end(uint64_t id)
{
    put_id(RECORD_ASYNC_END, 0, id);
}

void request_link(uint64_t id)
{
    put_id(RECORD_LINK, 0, id);
}
