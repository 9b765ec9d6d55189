/* pprof's profile.proto. The fields of a message may come in any order, so it is written in pieces.
 */
#include "analyzer/export/stack_tree.h"

#include "analyzer/model/pprof_fields.h"
#include "format/buffer.h"

#include <string.h>

enum {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2,
    ONLY_MAPPING = 1,
};

static const char *const unit_names[] = {
    [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count"};

struct pprof {
    struct stack_tree tree;
    FILE *out;
    struct map function_ids; /* by name and file */
    struct buffer profile;
    struct buffer message;
    struct buffer inner;
};

static void add_number(struct buffer *message, enum pprof_field field, uint64_t value)
{
    buffer_put_varint(message, (uint64_t)field << 3 | WIRE_NUMBER);
    buffer_put_varint(message, value);
}

/* Empties the part. */
static void add_part(struct buffer *message, enum pprof_field field, struct buffer *part)
{
    buffer_put_varint(message, (uint64_t)field << 3 | WIRE_BYTES);
    buffer_put_varint(message, part->size);
    if (part->size > 0)
        buffer_put(message, part->bytes, part->size);
    message->failed |= part->failed;
    buffer_clear(part);
}

static void write_message(struct pprof *pprof, enum pprof_field field)
{
    add_part(&pprof->profile, field, &pprof->message);
    if (pprof->profile.failed)
        job_fail(pprof->tree.job, "out of memory");
    else
        fwrite_unlocked(pprof->profile.bytes, 1, pprof->profile.size, pprof->out);
    buffer_clear(&pprof->profile);
}

static uint32_t string_id(struct pprof *pprof, const char *text)
{
    return intern(&pprof->tree.texts, text, strlen(text));
}

static void write_types(struct pprof *pprof)
{
    const struct stack_tree *tree = &pprof->tree;
    add_number(&pprof->profile, PROFILE_DEFAULT_TYPE, tree->columns[tree->chosen].type);
    for (size_t value = 0; value < tree->column_count; value++) {
        if (!tree->columns[value].is_given)
            continue;
        add_number(&pprof->message, TYPE_NAME, tree->columns[value].type);
        add_number(&pprof->message, TYPE_UNIT,
                   string_id(pprof, unit_names[tree->columns[value].measure->unit]));
        write_message(pprof, PROFILE_SAMPLE_TYPE);
    }
}

static void write_sample(struct pprof *pprof, const struct stack_node *node)
{
    bool costs = false;
    for (size_t value = 0; value < pprof->tree.column_count; value++)
        costs |= node->values[value] != 0;
    if (!costs)
        return;
    uint32_t frames[STACK_TREE_MAX_DEPTH];
    const size_t count = stack_tree_frames(&pprof->tree, node, frames);
    for (size_t index = 0; index < count; index++)
        buffer_put_varint(&pprof->inner, frames[index]);
    add_part(&pprof->message, SAMPLE_LOCATIONS, &pprof->inner);
    for (size_t value = 0; value < pprof->tree.column_count; value++)
        if (pprof->tree.columns[value].is_given)
            buffer_put_varint(&pprof->inner, (uint64_t)node->values[value]);
    add_part(&pprof->message, SAMPLE_VALUES, &pprof->inner);
    write_message(pprof, PROFILE_SAMPLE);
}

/* A function has no system name, or pprof would shorten what looks like C++ in its name. */
static void write_location(struct pprof *pprof, uint32_t id)
{
    const struct stack_frame *frame = &pprof->tree.frames.items[id - 1];
    const uint64_t key = map_pair(frame->name, frame->file);
    if (map_add(&pprof->function_ids, key, id)) {
        add_number(&pprof->message, ID, id);
        add_number(&pprof->message, FUNCTION_NAME, frame->name);
        add_number(&pprof->message, FUNCTION_FILE, frame->file);
        write_message(pprof, PROFILE_FUNCTION);
    }
    add_number(&pprof->message, ID, id);
    add_number(&pprof->message, LOCATION_MAPPING, ONLY_MAPPING);
    add_number(&pprof->inner, LINE_FUNCTION, map_get(&pprof->function_ids, key));
    add_number(&pprof->inner, LINE_NUMBER, frame->line);
    add_part(&pprof->message, LOCATION_LINE, &pprof->inner);
    write_message(pprof, PROFILE_LOCATION);
}

static void write_profile(struct pprof *pprof)
{
    const struct stack_tree *tree = &pprof->tree;
    write_types(pprof);
    for (size_t index = 0; index < tree->nodes.count && job_goes_on(tree->job); index++)
        write_sample(pprof, &tree->nodes.items[index]);
    /* It keeps pprof from looking for a binary. */
    add_number(&pprof->message, ID, ONLY_MAPPING);
    add_number(&pprof->message, MAPPING_HAS_FUNCTIONS, 1);
    write_message(pprof, PROFILE_MAPPING);
    for (uint32_t id = 1; id <= tree->frames.count; id++)
        write_location(pprof, id);
    write_message(pprof, PROFILE_STRING); /* the first is empty */
    for (uint32_t id = 1; id <= tree->texts.texts.count; id++) {
        const char *text = intern_text(&tree->texts, id);
        buffer_put(&pprof->message, text, strlen(text));
        write_message(pprof, PROFILE_STRING);
    }
}

static void pprof_write(struct export_job *job, FILE *out)
{
    struct pprof pprof = {.out = out};
    if (stack_tree_load(&pprof.tree, job))
        write_profile(&pprof);
    stack_tree_free(&pprof.tree);
    map_free(&pprof.function_ids);
    buffer_release(&pprof.profile);
    buffer_release(&pprof.message);
    buffer_release(&pprof.inner);
}

const struct export_format pprof_export = {
    .write = pprof_write, .has_stacks = true, .has_lines = true, .is_gzipped = true};
