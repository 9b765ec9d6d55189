#include "analyzer/readers/sampled/nodes.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/readers/chrome/arguments.h"

uint32_t nodes_id(struct nodes *nodes, uint32_t scope, struct slice text)
{
    nodes->key.count = 0;
    bytes_append(&nodes->key, &scope, sizeof scope);
    bytes_append(&nodes->key, text.bytes, text.size);
    const uint32_t id = intern(&nodes->id_keys, nodes->key.items, nodes->key.count);
    if (id > nodes->ids.count)
        ARRAY_PUSH(&nodes->ids, (struct node_id){0});
    return id;
}

uint32_t nodes_add(struct nodes *nodes, uint32_t parent)
{
    ARRAY_PUSH(&nodes->list, (struct node){.parent = parent});
    return (uint32_t)nodes->list.count;
}

static uint32_t text_id(struct nodes *nodes, struct slice text)
{
    return text.size > 0 ? intern(&nodes->texts, text.bytes, text.size) : 0;
}

static uint32_t line_of(struct slice text, int first)
{
    double line = 0;
    return real_of(text, &line) && line >= first && line < UINT32_MAX ? (uint32_t)(line + 1 - first)
                                                                      : 0;
}

void nodes_set(struct nodes *nodes, uint32_t node, uint32_t scope, struct slice key,
               struct slice value)
{
    struct node *own = &nodes->list.items[node - 1];
    if (slice_equals(key, SLICE("id"))) {
        own->id = nodes_id(nodes, scope, value);
        nodes->ids.items[own->id - 1].node = node;
    } else if (slice_equals(key, SLICE("children"))) {
        const uint32_t child = nodes_id(nodes, scope, value);
        nodes->ids.items[child - 1].parent = node;
    } else if (slice_equals(key, SLICE("parent"))) {
        own->parent_id = nodes_id(nodes, scope, value);
    } else if (slice_equals(key, SLICE("functionName")) || slice_equals(key, SLICE("name"))) {
        own->name = text_id(nodes, value);
    } else if (slice_equals(key, SLICE("url"))) {
        own->file = text_id(nodes, slice_starts_with(value, SLICE("file:///"))
                                       ? slice_from(value, strlen("file://"))
                                       : value);
    } else if (slice_equals(key, SLICE("lineNumber"))) {
        /* Only the old form, whose nodes nest, counts from 1. */
        own->line = line_of(value, own->parent != 0);
    } else if (slice_equals(key, SLICE("hitCount"))) {
        integer_of(value, &own->hits);
    }
}

static uint32_t parent_of(const struct nodes *nodes, const struct node *node)
{
    if (node->parent != 0)
        return node->parent;
    if (node->parent_id != 0)
        return nodes->ids.items[node->parent_id - 1].node;
    return node->id != 0 ? nodes->ids.items[node->id - 1].parent : 0;
}

static bool is_named(const struct nodes *nodes, const struct node *node, const char *name)
{
    return node->name != 0 && strcmp(intern_text(&nodes->texts, node->name), name) == 0;
}

/* A function without a name gets its place, which keeps it apart from the others. */
static uint32_t call(const struct nodes *nodes, struct sink *sink, uint32_t caller,
                     const struct node *node)
{
    if (caller == 0 && is_named(nodes, node, "(root)"))
        return 0;
    const char *file = node->file != 0 ? intern_text(&nodes->texts, node->file) : NULL;
    if (node->name != 0)
        return sink_call(sink, caller, intern_text(&nodes->texts, node->name), file, node->line);
    char *name = file != NULL ? memory_format("(anonymous %s:%u)", basename(file), node->line)
                              : memory_format("(anonymous)");
    const uint32_t stack = sink_call(sink, caller, name, file, node->line);
    free(name);
    return stack;
}

/* Parents that form a circle end where it closes. */
static uint32_t stack_of(struct nodes *nodes, struct sink *sink, uint32_t node)
{
    struct node *list = nodes->list.items;
    ARRAY(uint32_t) pending = {0};
    for (; node != 0 && !list[node - 1].is_visited; node = parent_of(nodes, &list[node - 1])) {
        list[node - 1].is_visited = true;
        ARRAY_PUSH(&pending, node);
    }
    uint32_t stack = node != 0 ? list[node - 1].stack : 0;
    for (; pending.count > 0; pending.count--) {
        struct node *next = &list[*ARRAY_LAST(&pending) - 1];
        stack = next->stack = call(nodes, sink, stack, next);
    }
    ARRAY_FREE(&pending);
    return stack;
}

bool nodes_locate(struct nodes *nodes, struct sink *sink, uint32_t id, struct sink_weight *weight)
{
    const uint32_t node = id != 0 ? nodes->ids.items[id - 1].node : 0;
    weight->stack = stack_of(nodes, sink, node);
    const bool is_idle = node != 0 && is_named(nodes, &nodes->list.items[node - 1], "(idle)");
    weight->state = is_idle ? SINK_WAITING : SINK_RUNNING;
    return node != 0;
}

void nodes_free(struct nodes *nodes)
{
    ARRAY_FREE(&nodes->list);
    ARRAY_FREE(&nodes->ids);
    ARRAY_FREE(&nodes->key);
    intern_free(&nodes->id_keys);
    intern_free(&nodes->texts);
}

int64_t sample_clock_dur(struct sample_clock *clock, int64_t ts, int64_t next)
{
    if (ts > clock->reached)
        clock->reached = ts;
    if (next != SINK_UNKNOWN)
        clock->latest_dur = saturating_distance(clock->reached, next);
    return clock->latest_dur;
}
