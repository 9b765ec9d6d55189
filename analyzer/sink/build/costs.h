/* What a build's files, headers, templates and functions cost, from one pass over its spans: the
 * sink's, or one over a database. The views of db/views/build/ define the figures; the tests hold
 * the two together. A zeroed one is empty. Ids are indexes plus one. */
#ifndef ANALYZER_SINK_BUILD_COSTS_H
#define ANALYZER_SINK_BUILD_COSTS_H

#include "analyzer/sink/build/includes.h"
#include "analyzer/sink/build/texts.h"

/* What a span's name says of it. */
enum build_role {
    ROLE_NONE,
    ROLE_FRONTEND,
    ROLE_BACKEND,
    ROLE_SOURCE,
    ROLE_PARSED_SOURCE, /* g++ came back to parse it */
    ROLE_DECLARATION,   /* may stand between a header and one that it includes */
    ROLE_TEMPLATE,
    ROLE_FUNCTION,
    ROLE_ADAPTOR, /* each span right under it is a pass over a function */
    ROLE_MODULE,
    ROLE_OPTIMIZER,
};

enum build_role build_role_of(const char *name);

/* Templates or functions, and their families: the names without template arguments. */
struct build_names {
    struct filed_texts texts;
    ARRAY(uint32_t) families; /* by name; 0 if it has none */
    struct filed_texts family_texts;
};

/* Time on one function, in one module of one track. */
struct function_sum {
    uint32_t function;
    uint32_t place;
    int64_t dur;
};

struct function_place {
    uint32_t track;
    uint32_t module; /* 0 if none is around it */
};

/* A track's totals, and while it lasts its open spans. */
struct build_track {
    bool has_ends; /* a front end or a back end */
    int64_t frontend_dur;
    int64_t backend_dur;
    uint32_t only_module; /* see build_track_module() */
    bool has_other_modules;
    bool has_module_span;
    bool has_optimizer_span;
    ARRAY(struct build_frame) stack;
    struct map set_depths; /* of each family's outermost open span, from 1 */
    struct map function_sum_ids;
};

struct build_costs {
    bool is_filled;
    ARRAY(struct build_track) tracks; /* by an id of the caller's */
    struct includes includes;
    struct build_names templates;
    ARRAY(struct build_sum) template_sums;
    ARRAY(struct build_sum) set_sums; /* by family */
    struct build_names functions;
    ARRAY(struct function_sum) function_sums;
    ARRAY(struct function_place) places;
    struct map place_ids;
    struct intern_table modules;
};

/* Whether build_costs_begin() would read the detail of the track's next span. */
bool build_costs_want_detail(const struct build_costs *costs, uint32_t track, enum build_role role);

/* `detail` may be NULL. Times and bytes that are not known are INT64_MIN. */
void build_costs_begin(struct build_costs *costs, uint32_t track, enum build_role role,
                       const char *detail, size_t size);
void build_costs_end(struct build_costs *costs, uint32_t track, int64_t ts, int64_t dur,
                     int64_t bytes);

/* Frees what only its open spans need. */
void build_costs_end_track(struct build_costs *costs, uint32_t track);

/* The optimiser's spans lie beside their module's, so a track with one module gives it to all. */
static inline uint32_t build_track_module(const struct build_track *track)
{
    const bool is_only =
        track->has_module_span && track->has_optimizer_span && !track->has_other_modules;
    return is_only ? track->only_module : 0;
}

void build_costs_free(struct build_costs *costs);

#endif
