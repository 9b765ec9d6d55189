/* Collects the samples and the nodes that are members of a JSON object: of a .cpuprofile, or of a
 * Chrome trace beside its events. A parser passes on what it meets. */
#ifndef ANALYZER_READERS_SAMPLED_JSON_PROFILE_H
#define ANALYZER_READERS_SAMPLED_JSON_PROFILE_H

#include "analyzer/readers/sampled/nodes.h"

/* An element of Chrome's `samples`. */
struct listed_sample {
    uint64_t offset;
    int64_t ts; /* SINK_UNKNOWN if it has none, or a weight that is no count */
    int64_t weight;
    uint32_t id;
    uint32_t pid; /* in `texts`, or 0 */
    uint32_t tid;
    uint32_t event;
};

/* Starts zeroed. Times are in nanoseconds. */
struct json_profile {
    struct nodes nodes;
    ARRAY(struct listed_sample) listed;
    struct intern_table texts;

    ARRAY(uint32_t) sampled_ids; /* V8's */
    ARRAY(int64_t) deltas;
    ARRAY(int64_t) timestamps;
    int64_t start;
    int64_t end;
    bool has_bad_time;

    ARRAY(struct json_level) levels;
    byte_array key;
};

void json_profile_key(struct json_profile *profile, struct slice key);
void json_profile_value(struct json_profile *profile, struct slice value);
void json_profile_open(struct json_profile *profile, bool is_array, uint64_t offset);
void json_profile_close(struct json_profile *profile);

void json_profile_free(struct json_profile *profile);

#endif
