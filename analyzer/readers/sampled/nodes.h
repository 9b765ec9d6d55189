/* The tree of calls to which the samples of a JSON profile refer by id: V8's nodes, or Chrome's
 * `stackFrames`. Its parts may come in any order. Nodes and ids count from 1. */
#ifndef ANALYZER_READERS_SAMPLED_NODES_H
#define ANALYZER_READERS_SAMPLED_NODES_H

#include "analyzer/base/intern.h"
#include "analyzer/readers/chrome/event.h"
#include "analyzer/sink/sink.h"

struct node {
    uint32_t id;
    uint32_t parent;    /* a node, if this one is written inside it */
    uint32_t parent_id; /* if it names its parent */
    uint32_t name;      /* texts, or 0 */
    uint32_t file;
    uint32_t line;
    int64_t hits;
    uint32_t stack;
    bool is_visited;
};

struct node_id {
    uint32_t node;
    uint32_t parent; /* the node that names it as a child */
};

/* Starts zeroed. */
struct nodes {
    ARRAY(struct node) list;
    ARRAY(struct node_id) ids;
    struct intern_table id_keys;
    struct intern_table texts;
    byte_array key;
};

/* An id's text holds within a scope. */
uint32_t nodes_id(struct nodes *nodes, uint32_t scope, struct slice text);

uint32_t nodes_add(struct nodes *nodes, uint32_t parent);

/* Takes a member of the node or of its `callFrame`, or an element of its `children`. */
void nodes_set(struct nodes *nodes, uint32_t node, uint32_t scope, struct slice key,
               struct slice value);

/* Once all nodes are known, sets the stack and the state of a sample. False if no node has the id.
 */
bool nodes_locate(struct nodes *nodes, struct sink *sink, uint32_t id, struct sink_weight *weight);

void nodes_free(struct nodes *nodes);

/* V8 gives only the times of its samples, not quite in order. Each lasts until the next. */
struct sample_clock {
    int64_t reached; /* starts as SINK_UNKNOWN */
    int64_t latest_dur;
};

/* `next` is the next sample's time or the profile's end. If it is SINK_UNKNOWN, the sample lasts as
 * long as the one before. */
int64_t sample_clock_dur(struct sample_clock *clock, int64_t ts, int64_t next);

#endif
