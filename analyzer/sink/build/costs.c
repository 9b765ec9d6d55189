#include "analyzer/sink/build/costs.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/brackets.h"
#include "analyzer/base/text/utf8.h"

#include <string.h>

/* How many spans up the views look. */
enum {
    MAX_CHAIN_LEVELS = 200,
    MAX_MODULE_LEVELS = 15,
};

/* An open span. */
struct build_frame {
    enum build_role role;
    uint32_t function_sum;
    uint32_t module;
    uint32_t template;

    struct included_file file;
    uint32_t via;
    uint32_t inner_via;  /* that of its children */
    size_t chain_levels; /* of the spans up from this one that a chain passes through */
    uint32_t chain_files;
    bool is_direct;

    /* Of the outermost of a family: the others that began last. If that is at its very end, they
     * are empty, and count as outside it. */
    int64_t latest_ts;
    struct build_sum latest;
};

enum build_role build_role_of(const char *name)
{
    static const struct {
        const char *name;
        enum build_role role;
    } roles[] = {
        {"Frontend", ROLE_FRONTEND},
        {"Backend", ROLE_BACKEND},
        {"Source", ROLE_SOURCE},
        {"ParseSource", ROLE_PARSED_SOURCE},
        {"ParseDeclarationOrFunctionDefinition", ROLE_DECLARATION},
        {"InstantiateClass", ROLE_TEMPLATE},
        {"InstantiateFunction", ROLE_TEMPLATE},
        {"OptFunction", ROLE_FUNCTION},
        {"ModuleToFunctionPassAdaptor", ROLE_ADAPTOR},
        {"CGSCCToFunctionPassAdaptor", ROLE_ADAPTOR},
        {"OptModule", ROLE_MODULE},
        {"Optimizer", ROLE_OPTIMIZER},
    };
    for (size_t index = 0; index < COUNT_OF(roles); index++)
        if (strcmp(name, roles[index].name) == 0)
            return roles[index].role;
    return ROLE_NONE;
}

static bool is_source(enum build_role role)
{
    return role == ROLE_SOURCE || role == ROLE_PARSED_SOURCE;
}

static bool is_module(enum build_role role)
{
    return role == ROLE_MODULE || role == ROLE_OPTIMIZER;
}

static bool is_on_function(const struct build_costs *costs, uint32_t track_id, enum build_role role)
{
    const struct build_track *track =
        track_id <= costs->tracks.count ? &costs->tracks.items[track_id - 1] : NULL;
    return role == ROLE_FUNCTION || (track != NULL && track->stack.count > 0 &&
                                     ARRAY_LAST(&track->stack)->role == ROLE_ADAPTOR);
}

bool build_costs_want_detail(const struct build_costs *costs, uint32_t track, enum build_role role)
{
    return is_source(role) || is_module(role) || role == ROLE_TEMPLATE ||
           is_on_function(costs, track, role);
}

/* With `stands_alone`, a name without arguments is its own family. */
static uint32_t add_name(struct build_names *names, const char *text, size_t size,
                         bool stands_alone)
{
    const uint32_t id = filed_texts_add(&names->texts, text, size);
    if (id <= names->families.count)
        return id;
    char *name = memory_copy_text(text, size);
    char *shortened = without_arguments(name);
    const char *family = shortened == NULL && stands_alone ? name : shortened;
    ARRAY_PUSH(&names->families,
               family != NULL ? filed_texts_add(&names->family_texts, family, strlen(family)) : 0);
    free(shortened);
    free(name);
    return id;
}

static void begin_template(struct build_costs *costs, struct build_track *track, const char *text,
                           size_t size)
{
    struct build_frame *frame = ARRAY_LAST(&track->stack);
    frame->template = add_name(&costs->templates, text, size, true);
    frame->latest_ts = INT64_MIN;
    const uint32_t family = costs->templates.families.items[frame->template - 1];
    if (frame->template > costs->template_sums.count)
        ARRAY_PUSH(&costs->template_sums, (struct build_sum){0});
    if (family > costs->set_sums.count)
        ARRAY_PUSH(&costs->set_sums, (struct build_sum){0});
    map_add(&track->set_depths, family, track->stack.count);
}

static void end_template(struct build_costs *costs, struct build_track *track, int64_t ts,
                         const struct build_sum *part)
{
    const struct build_frame *frame = ARRAY_LAST(&track->stack);
    const uint32_t family = costs->templates.families.items[frame->template - 1];
    struct build_sum *set = &costs->set_sums.items[family - 1];
    struct build_frame *outermost = &track->stack.items[map_get(&track->set_depths, family) - 1];
    build_sum_add(&costs->template_sums.items[frame->template - 1], part);
    if (outermost == frame || ts == INT64_MIN)
        build_sum_add(set, part);
    if (outermost == frame) {
        if (saturating_distance(ts, frame->latest_ts) >= part->dur)
            build_sum_add(set, &frame->latest);
        map_remove(&track->set_depths, family);
    } else if (ts != INT64_MIN && ts >= outermost->latest_ts) {
        if (ts > outermost->latest_ts)
            outermost->latest = (struct build_sum){0};
        outermost->latest_ts = ts;
        build_sum_add(&outermost->latest, part);
    }
}

static uint32_t module_around(const struct build_track *track)
{
    const struct build_frame *frame = ARRAY_LAST(&track->stack);
    for (int level = 0; level < MAX_MODULE_LEVELS && frame > track->stack.items; level++)
        if ((--frame)->role == ROLE_MODULE)
            return frame->module;
    return 0;
}

static void begin_function(struct build_costs *costs, uint32_t track_id, const char *text,
                           size_t size)
{
    struct build_track *track = &costs->tracks.items[track_id - 1];
    const uint32_t module = module_around(track);
    const struct function_sum sum = {
        .function = add_name(&costs->functions, text, size, false),
        .place = (uint32_t)map_get_or_add(&costs->place_ids, map_pair(track_id, module),
                                          costs->places.count + 1),
    };
    if (sum.place > costs->places.count)
        ARRAY_PUSH(&costs->places, (struct function_place){track_id, module});
    const uint64_t id = map_get_or_add(&track->function_sum_ids, map_pair(sum.function, sum.place),
                                       costs->function_sums.count + 1);
    if (id > costs->function_sums.count)
        ARRAY_PUSH(&costs->function_sums, sum);
    ARRAY_LAST(&track->stack)->function_sum = (uint32_t)id;
}

static void begin_module(struct build_costs *costs, struct build_track *track, const char *text,
                         size_t size)
{
    const uint32_t module = ARRAY_LAST(&track->stack)->module = intern(&costs->modules, text, size);
    track->has_other_modules |= track->only_module != 0 && track->only_module != module;
    track->only_module = module;
}

static bool is_included_by_header(const struct build_track *track)
{
    const struct build_frame *source = ARRAY_LAST(&track->stack);
    const struct build_frame *frame = source;
    for (int level = 0; level <= MAX_CHAIN_LEVELS + 1 && frame > track->stack.items; level++)
        if ((--frame)->role != ROLE_DECLARATION)
            return frame->role == source->role && frame->file.header != 0;
    return false;
}

/* Of the innermost span, which is a source or a declaration. */
static void link_chain(struct includes *includes, struct build_track *track)
{
    struct build_frame *frame = ARRAY_LAST(&track->stack);
    const size_t levels = track->stack.count > 1 ? frame[-1].chain_levels : 0;
    frame->chain_levels = levels + 1;
    if (levels > 0) {
        frame->via = frame->inner_via = frame[-1].inner_via;
        frame->chain_files = frame[-1].chain_files;
    }
    if (levels > MAX_CHAIN_LEVELS) {
        const uint32_t kept = frame->chain_files - frame[-1 - MAX_CHAIN_LEVELS].chain_files;
        frame->via = includes_extend(includes, frame->via, CHAIN_CUT + kept);
    }
    if (frame->file.base_name != 0) {
        frame->inner_via = includes_extend(includes, frame->inner_via, frame->file.base_name);
        frame->chain_files++;
    }
}

static void take_detail(struct build_costs *costs, uint32_t track_id, bool is_function,
                        const char *text, size_t size)
{
    struct build_track *track = &costs->tracks.items[track_id - 1];
    struct build_frame *frame = ARRAY_LAST(&track->stack);
    if (is_function)
        begin_function(costs, track_id, text, size);
    if (frame->role == ROLE_TEMPLATE) {
        begin_template(costs, track, text, size);
    } else if (is_module(frame->role)) {
        begin_module(costs, track, text, size);
    } else if (is_source(frame->role)) {
        frame->file = includes_file(&costs->includes, text, size);
        frame->is_direct = frame->role == ROLE_SOURCE && !is_included_by_header(track);
        link_chain(&costs->includes, track);
    }
}

void build_costs_begin(struct build_costs *costs, uint32_t track_id, enum build_role role,
                       const char *detail, size_t size)
{
    const bool is_function = is_on_function(costs, track_id, role);
    const bool has_detail = detail != NULL && build_costs_want_detail(costs, track_id, role);
    while (costs->tracks.count < track_id)
        ARRAY_PUSH(&costs->tracks, (struct build_track){0});
    struct build_track *track = &costs->tracks.items[track_id - 1];
    ARRAY_PUSH(&track->stack, (struct build_frame){.role = role});
    track->has_ends |= role == ROLE_FRONTEND || role == ROLE_BACKEND;
    track->has_module_span |= role == ROLE_MODULE;
    track->has_optimizer_span |= role == ROLE_OPTIMIZER;
    if (role == ROLE_DECLARATION)
        link_chain(&costs->includes, track);
    if (has_detail && utf8_is_clean(detail, size)) {
        take_detail(costs, track_id, is_function, detail, size);
    } else if (has_detail) {
        char *clean = utf8_clean_copy(detail, size);
        take_detail(costs, track_id, is_function, clean, strlen(clean));
        free(clean);
    }
}

void build_costs_end(struct build_costs *costs, uint32_t track_id, int64_t ts, int64_t dur,
                     int64_t bytes)
{
    struct build_track *track = &costs->tracks.items[track_id - 1];
    const struct build_frame *frame = ARRAY_LAST(&track->stack);
    const struct build_sum part = {.count = frame->role != ROLE_PARSED_SOURCE,
                                   .dur = dur > 0 ? dur : 0,
                                   .bytes = bytes > 0 ? bytes : 0,
                                   .has_bytes = bytes >= 0};
    if (frame->function_sum != 0)
        saturating_add(&costs->function_sums.items[frame->function_sum - 1].dur, part.dur);
    if (frame->role == ROLE_FRONTEND)
        saturating_add(&track->frontend_dur, part.dur);
    else if (frame->role == ROLE_BACKEND)
        saturating_add(&track->backend_dur, part.dur);
    else if (frame->template != 0)
        end_template(costs, track, ts, &part);
    else if (frame->file.header != 0)
        includes_add(&costs->includes, frame->file.header, frame->via, frame->is_direct, &part);
    track->stack.count--;
}

void build_costs_end_track(struct build_costs *costs, uint32_t track_id)
{
    if (track_id > costs->tracks.count)
        return;
    struct build_track *track = &costs->tracks.items[track_id - 1];
    ARRAY_FREE(&track->stack);
    map_free(&track->set_depths);
    map_free(&track->function_sum_ids);
}

static void free_names(struct build_names *names)
{
    filed_texts_free(&names->texts);
    filed_texts_free(&names->family_texts);
    ARRAY_FREE(&names->families);
}

void build_costs_free(struct build_costs *costs)
{
    for (uint32_t track = 1; track <= costs->tracks.count; track++)
        build_costs_end_track(costs, track);
    ARRAY_FREE(&costs->tracks);
    includes_free(&costs->includes);
    free_names(&costs->templates);
    free_names(&costs->functions);
    ARRAY_FREE(&costs->template_sums);
    ARRAY_FREE(&costs->set_sums);
    ARRAY_FREE(&costs->function_sums);
    ARRAY_FREE(&costs->places);
    map_free(&costs->place_ids);
    intern_free(&costs->modules);
}
