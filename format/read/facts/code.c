#include "format/read/facts/code.h"

#include "format/read/cursor.h"

#include <stdlib.h>
#include <string.h>

/* Makes room for that id, with zeros for those that are missing before it. */
#define REACH(list, id)                                                                           \
    ((id) < (list).count ||                                                                       \
     (LIST_RESERVE(list, (id) + 1) &&                                                             \
      memset(&(list).items[(list).count], 0, ((id) + 1 - (list).count) * sizeof *(list).items) && \
      ((list).count = (id) + 1)))

static uint64_t number(const struct record *record, unsigned index)
{
    return (uint64_t)record_value(record, index, 0);
}

static const char *keep(struct texts *texts, const char *text, uint64_t size)
{
    return texts_get(texts, texts_number(texts, text, size));
}

static bool take_module(struct code_facts *facts, struct texts *texts, const struct record *record)
{
    const uint64_t id = number(record, MODULE_ID);
    const uint64_t split = number(record, MODULE_BUILD_ID_SIZE);
    if (id == 0 || id >= MAX_MODULE_IDS || split > record->text_size)
        return true;
    if (!REACH(facts->modules, id))
        return false;
    facts->modules.items[id] = (struct trace_module){
        keep(texts, record->text + split, record->text_size - split),
        (const uint8_t *)keep(texts, record->text, split), split, number(record, MODULE_BIAS)};
    return true;
}

static bool take_frame(struct code_facts *facts, struct texts *texts, const struct record *record)
{
    const uint64_t id = number(record, FRAME_ID);
    const uint64_t split = number(record, SOURCE_FUNCTION_SIZE);
    struct trace_frame frame = {.module = (uint32_t)number(record, FRAME_MODULE),
                                .offset = number(record, FRAME_OFFSET)};
    if (id == 0 || id >= MAX_FRAME_IDS ||
        (record->kind == RECORD_SOURCE_FRAME && split > record->text_size))
        return true;
    if (record->kind == RECORD_SOURCE_FRAME)
        frame = (struct trace_frame){
            .function = keep(texts, record->text, split),
            .file = keep(texts, record->text + split, record->text_size - split),
            .line = (uint32_t)number(record, SOURCE_LINE)};
    if (!REACH(facts->frames, id))
        return false;
    facts->frames.items[id] = frame;
    return true;
}

static bool take_stacks(struct code_facts *facts, const struct record *record)
{
    const uint8_t *text = (const uint8_t *)record->text;
    struct cursor paths = {text, text + record->text_size, false};
    uint64_t id = number(record, STACKS_FIRST);
    while (!cursor_done(&paths)) {
        uint64_t caller = id - cursor_varint(&paths);
        for (uint64_t count = cursor_varint(&paths); count > 0; count--, caller = id++) {
            const uint64_t frame = cursor_varint(&paths);
            if (paths.failed || caller >= id || id >= MAX_STACK_IDS || frame >= MAX_FRAME_IDS)
                return true;
            if (!REACH(facts->stacks, id))
                return false;
            facts->stacks.items[id] = (struct trace_stack){(uint32_t)caller, (uint32_t)frame};
        }
    }
    return true;
}

static bool take_live_sample(struct code_facts *facts, struct texts *texts,
                             const struct record *record)
{
    struct trace_live_sample sample = {texts_number(texts, record->text, record->text_size), {0}};
    for (unsigned i = 0; i < SAMPLE_VALUE_COUNT; i++)
        sample.values[i] = record_value(record, i, 0);
    return LIST_ADD(facts->live_samples, sample);
}

bool code_facts_take(struct code_facts *facts, struct texts *texts, const struct record *record)
{
    switch (record->kind) {
    case RECORD_MODULE:
        return take_module(facts, texts, record);
    case RECORD_FRAME:
    case RECORD_SOURCE_FRAME:
        return take_frame(facts, texts, record);
    case RECORD_STACKS:
        return take_stacks(facts, record);
    case RECORD_LIVE_SAMPLE:
        return take_live_sample(facts, texts, record);
    default:
        return true;
    }
}

void code_facts_publish(const struct code_facts *facts, struct trace_process *process)
{
    process->modules = facts->modules.items;
    process->module_count = facts->modules.count;
    process->frames = facts->frames.items;
    process->frame_count = facts->frames.count;
    process->stacks = facts->stacks.items;
    process->stack_count = facts->stacks.count;
    process->live_samples = facts->live_samples.items;
    process->live_sample_count = facts->live_samples.count;
}

void code_facts_release(struct code_facts *facts)
{
    free(facts->modules.items);
    free(facts->frames.items);
    free(facts->stacks.items);
    free(facts->live_samples.items);
}

bool trace_name_is_function(const char *name, uint32_t *module, uint64_t *offset)
{
    char *rest = NULL;
    if (name[0] != FUNCTION_NAME_FORMAT[0])
        return false;
    *module = (uint32_t)strtoul(name + 1, &rest, 10);
    if (*rest != '+')
        return false;
    *offset = strtoull(rest + 1, &rest, 16);
    return *rest == '\0';
}
