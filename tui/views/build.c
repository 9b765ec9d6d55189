/* The lists of a whole build, and from a file its passes and their functions. */
#include <string.h>
#include <sys/param.h>

#include "analyzer/base/memory.h"
#include "analyzer/query/build/parts.h"
#include "tui/app.h"

enum {
    ROW_LIMIT = 2000,
    LABEL_WIDTH = 18,
    TITLE_WIDTH = 30,
    PATH_WIDTH = 42,
    ACTION_OWN_HEADERS = ACTION_OWN,
};

enum stage {
    STAGE_LISTS,
    STAGE_LIST,
    STAGE_CHAINS,
    STAGE_PASSES,
    STAGE_DETAILS,
};

/* One for each Enter. */
struct step {
    enum stage stage;
    char *name;     /* of the row that was opened */
    item_id opened; /* that row, on the screen before */
};

/* Shared by the screens, so that moving between them reads no list again. */
struct lists {
    struct build build;
    size_t users;
};

struct state {
    bool own_headers;
    struct lists *passed_on; /* while moving between screens; else NULL */
    enum build_section section;
    ARRAY(struct step) steps;
};

enum slot {
    SLOT_TOTAL,
    SLOT_SELF,
    SLOT_COUNT,
    SLOT_START,
    SLOT_CPU,
    SLOT_RUNNABLE,
    SLOT_RESIDENT,
    SLOT_ALLOC,
    SLOT_WORST,
    SLOTS,
};

struct data {
    struct lists *lists;
    char *labels[BUILD_SECTIONS];
    struct build_ranking parts;
    int64_t (*values)[SLOTS];
};

static const struct binding keys[] = {
    {ACTION_OPEN, .help = "open a list, a file's passes, a pass's functions or a header's chains",
     .label = "open"},
    {ACTION_OWN_HEADERS, {'e'}, .help = "list only the project's own headers, or all again"},
    {0},
};

static bool offer(const struct app *app)
{
    return build_is_given(app->db);
}

static const struct build *build_of(const struct view *view)
{
    return &((const struct data *)view->data)->lists->build;
}

static enum stage stage_of(const struct state *state)
{
    return state->steps.count > 0 ? ARRAY_LAST(&state->steps)->stage : STAGE_LISTS;
}

/* NULL if the way here did not lead through that screen. */
static const char *name_of(const struct state *state, enum stage stage)
{
    for (size_t i = 0; i < state->steps.count; i++)
        if (state->steps.items[i].stage == stage)
            return state->steps.items[i].name;
    return NULL;
}

/* A long path loses its first directories, so that the title stays whole. */
static char *label_of(const struct build_list *kind, const char *first)
{
    const size_t size = strlen(first);
    const char *tail =
        kind->names_are_paths && size > PATH_WIDTH ? strchr(first + size - PATH_WIDTH, '/') : NULL;
    return memory_format("%-*s  %s%s", TITLE_WIDTH, kind->title,
                         tail != NULL ? style_glyphs()->ellipsis : "", tail != NULL ? tail : first);
}

static void fill_lists(struct view *view)
{
    struct data *data = view->data;
    struct list *list = &view->list;
    size_t count = 0;
    for (enum build_section section = 0; section < BUILD_SECTIONS; section++) {
        const struct build_list *kind = &build_lists[section];
        const struct build_ranking *ranking = &build_of(view)->sections[section];
        if (kind->title == NULL || ranking->rows.count == 0)
            continue;
        data->labels[section] = label_of(kind, ranking->rows.items[0].name);
        count++;
    }
    list_create(list, count + 1);
    list->name_heading = "list, and its first row";
    for (size_t section = 0, id = 1; section < BUILD_SECTIONS; section++)
        if (data->labels[section] != NULL)
            list->items[id++] = (struct item){data->labels[section], .row = &build_lists[section]};
    list_sort(list, (struct sort_order){.column = SORT_AS_GIVEN});
}

static void add_columns(struct list *list, const struct state *state, const char *counted)
{
    const bool is_of_memory = stage_of(state) == STAGE_LIST && build_lists[state->section].by_size;
    const struct {
        const char *heading;
        enum slot slot;
        enum figure_unit unit;
    } columns[] = {
        {"resident", SLOT_RESIDENT, UNIT_BYTES},
        {"self", SLOT_SELF, UNIT_NANOSECONDS},
        {"total", SLOT_TOTAL, UNIT_NANOSECONDS},
        {"cpu", SLOT_CPU, UNIT_NANOSECONDS},
        {"resident", SLOT_RESIDENT, UNIT_BYTES},
        {"runnable", SLOT_RUNNABLE, UNIT_NANOSECONDS},
        {"alloc", SLOT_ALLOC, UNIT_BYTES},
        {counted != NULL ? counted : "count", SLOT_COUNT, UNIT_COUNT},
        {"start", SLOT_START, UNIT_NANOSECONDS},
        {"worst", SLOT_WORST, UNIT_NANOSECONDS},
    };
    for (size_t i = is_of_memory ? 0 : 1; i < COUNT_OF(columns); i++)
        if (i == 0 || !is_of_memory || columns[i].slot != SLOT_RESIDENT)
            list_add_column(list, (struct column){columns[i].heading, columns[i].slot,
                                                  .unit = columns[i].unit});
}

/* With a `header`, only its chains. */
static void fill_rows(struct view *view, const struct build_ranking *ranking, const char *header)
{
    struct data *data = view->data;
    struct list *list = &view->list;
    size_t count = 0;
    for (size_t i = 0; i < ranking->rows.count; i++)
        count += header == NULL || strcmp(ranking->rows.items[i].name, header) == 0;
    list_create(list, count + 1);
    data->values = memory_zeroed(count + 1, sizeof *data->values);
    for (size_t i = 0, id = 1; i < ranking->rows.count; i++) {
        const struct build_row *row = &ranking->rows.items[i];
        if (header != NULL && strcmp(row->name, header) != 0)
            continue;
        const int64_t values[SLOTS] = {row->total_dur, row->self_dur,    row->count,
                                       row->start,     row->cpu_dur,     row->runnable_dur,
                                       row->resident,  row->alloc_bytes, row->file_dur};
        memcpy(data->values[id], values, sizeof values);
        const char *chain = row->via != NULL ? row->via : "(directly)";
        list->items[id] = (struct item){.name = header != NULL ? chain : row->name,
                                        .detail = row->file,
                                        .values = data->values[id],
                                        .row = row};
        id++;
    }
}

static bool fill_screen(struct app *app, struct view *view, struct error *error)
{
    const struct state *state = view->state;
    const struct build_list *kind = &build_lists[state->section];
    const enum stage stage = stage_of(state);
    const char *file = name_of(state, STAGE_PASSES);
    struct build_ranking *parts = &((struct data *)view->data)->parts;
    struct list *list = &view->list;
    if ((stage == STAGE_PASSES && !build_load_passes(app->db, file, parts, error)) ||
        (stage == STAGE_DETAILS &&
         !build_load_details(app->db, file, name_of(state, STAGE_DETAILS), parts, error)))
        return false;
    if (stage == STAGE_LIST) {
        fill_rows(view, &build_of(view)->sections[state->section], NULL);
        list->name_heading = kind->named;
        list->names_paths = kind->names_are_paths;
        list->names_functions = !kind->names_are_paths && state->section != BUILD_PASS;
    } else if (stage == STAGE_CHAINS) {
        fill_rows(view, &build_of(view)->sections[BUILD_CHAIN], name_of(state, STAGE_CHAINS));
        list->name_heading = "included through";
        list->names_paths = true;
    } else {
        fill_rows(view, parts, NULL);
        list->name_heading = stage == STAGE_PASSES ? "pass" : "function, or what else it ran on";
        list->names_paths = parts->rows.count > 0 && strchr(parts->rows.items[0].name, '/') != NULL;
        list->names_functions = stage == STAGE_DETAILS && !list->names_paths;
    }
    add_columns(list, state, stage <= STAGE_CHAINS ? kind->counted : "calls");
    list->favours_columns = stage == STAGE_LIST && kind->names_are_paths;
    list_sort(list, (struct sort_order){.column = stage <= STAGE_CHAINS ? SORT_AS_GIVEN : 0});
    list->cursor = 0;
    return true;
}

static bool load(struct app *app, struct view *view, struct error *error)
{
    const struct state *state = view->state;
    struct data *data = view->data = memory_zeroed(1, sizeof *data);
    data->lists = state->passed_on ? state->passed_on : memory_zeroed(1, sizeof *data->lists);
    const struct build_request request = {.limit = ROW_LIMIT, .own_headers = state->own_headers};
    if (data->lists->users++ == 0 &&
        (!app_need_spans(app, error) || !build_load(app->db, request, &data->lists->build, error)))
        return false;
    if (stage_of(state) != STAGE_LISTS)
        return fill_screen(app, view, error);
    fill_lists(view);
    if (view->list.item_count == 1)
        view->advice = "Nothing here fills a list of a build. To get them, record with\n\n"
                       "    passtrace record --passes -- make";
    return true;
}

static void release(void *context)
{
    struct data *data = context;
    if (--data->lists->users == 0) {
        build_free(&data->lists->build);
        free(data->lists);
    }
    for (size_t section = 0; section < BUILD_SECTIONS; section++)
        free(data->labels[section]);
    build_ranking_free(&data->parts);
    free((void *)data->values);
    free(data);
}

static void release_state(void *context)
{
    struct state *state = context;
    for (size_t i = 0; i < state->steps.count; i++)
        free(state->steps.items[i].name);
    ARRAY_FREE(&state->steps);
}

static bool show_screen(struct app *app, struct view *view)
{
    struct state *state = view->state;
    state->passed_on = ((struct data *)view->data)->lists;
    const bool shown = app_reload(app, PLACE_RESET);
    state->passed_on = NULL;
    return shown;
}

static void go_back(struct app *app, struct view *view)
{
    struct state *state = view->state;
    const struct step last = state->steps.items[--state->steps.count];
    if (!show_screen(app, view)) {
        state->steps.count++;
        return;
    }
    free(last.name);
    if (last.opened < view->list.item_count)
        list_select(&view->list, last.opened);
}

/* Where Enter leads from the row, and with which name; STAGE_LISTS for nowhere. */
static enum stage destination(const struct state *state, const struct item *item, const char **name)
{
    *name = item->name;
    if (stage_of(state) != STAGE_LIST)
        return stage_of(state) == STAGE_LISTS    ? STAGE_LIST
               : stage_of(state) == STAGE_PASSES ? STAGE_DETAILS
                                                 : STAGE_LISTS;
    if (state->section == BUILD_HEADER)
        return STAGE_CHAINS;
    if (state->section == BUILD_HEADER_MEMORY)
        return STAGE_LISTS;
    if (state->section == BUILD_PASS)
        return STAGE_DETAILS;
    if (!build_lists[state->section].names_are_paths)
        *name = item->detail;
    return *name != NULL ? STAGE_PASSES : STAGE_LISTS;
}

static void open_row(struct app *app, struct view *view)
{
    struct state *state = view->state;
    const item_id id = list_selected(&view->list);
    const struct item *item = &view->list.items[id];
    const char *name = NULL;
    const enum stage stage = id != 0 ? destination(state, item, &name) : STAGE_LISTS;
    if (stage == STAGE_LISTS)
        return;
    if (stage == STAGE_LIST) {
        state->section = (enum build_section)((const struct build_list *)item->row - build_lists);
        name = build_lists[state->section].title;
    }
    ARRAY_PUSH(&state->steps, (struct step){stage, memory_format("%s", name), id});
    if (!show_screen(app, view)) {
        free(state->steps.items[--state->steps.count].name);
    } else if (view->list.item_count == 1) {
        go_back(app, view);
        error_set(&app->notice, stage == STAGE_PASSES
                                    ? "It has no passes here: record --passes gives a compiler's."
                                    : "The input does not say what this pass ran on.");
    }
}

static bool act(struct app *app, struct view *view, int action)
{
    struct state *state = view->state;
    if (action == ACTION_OWN_HEADERS) {
        state->own_headers = !state->own_headers;
        if (!app_reload(app, PLACE_KEPT))
            state->own_headers = !state->own_headers;
    } else if (action == ACTION_OPEN) {
        open_row(app, view);
    } else if (action == ACTION_BACK && state->steps.count > 0) {
        go_back(app, view);
    } else {
        return false;
    }
    return true;
}

static size_t count_steps(const struct view *view)
{
    return ((const struct state *)view->state)->steps.count;
}

static struct pen take_line(struct area *rest)
{
    rest->height--;
    struct pen pen = pen_at_line(rest->top++);
    pen.column++;
    return pen;
}

static void draw_series(struct pen pen, const char *label, struct readable peak,
                        const struct build_series *series, bool is_memory)
{
    char *text = memory_format("%-7s%9s", label, peak.text);
    draw_text(&pen, STYLE_DIM, text);
    free(text);
    pen.column = LABEL_WIDTH;
    const size_t count = (size_t)MAX(pen_room(&pen) - 1, 1);
    int *heights = memory_zeroed(count, sizeof *heights);
    build_series_heights(series, is_memory, BAR_STEPS, heights, count);
    for (size_t i = 0; i < count; i++)
        draw_text(&pen, is_memory ? STYLE_MEMORY_BAR : STYLE_TIME_BAR,
                  style_glyphs()->column[heights[i]]);
    free(heights);
}

static void draw(struct app *app, struct view *view, struct area *rest)
{
    (void)app;
    const struct build *build = build_of(view);
    const struct build_shape *shape = &build->shape;
    if (stage_of(view->state) != STAGE_LISTS || rest->height < 12)
        return;
    char *sentences[] = {build_shape_sentence(build), build_total_sentence(build)};
    for (size_t i = 0; i < COUNT_OF(sentences); i++) {
        if (sentences[i] != NULL) {
            struct pen pen = take_line(rest);
            draw_text(&pen, STYLE_PLAIN, sentences[i]);
        }
        free(sentences[i]);
    }
    if (shape->wall_dur > 0)
        draw_series(take_line(rest), "jobs", readable_exact(shape->jobs.peak), &shape->jobs, false);
    if (shape->memory.peak > 0)
        draw_series(take_line(rest), "memory", readable_size(shape->memory.peak), &shape->memory,
                    true);
    take_line(rest);
}

static void status(const struct app *app, const struct view *view, FILE *out)
{
    (void)app;
    const struct state *state = view->state;
    for (size_t i = 0; i < state->steps.count; i++)
        fprintf(out, "%s%s", i > 0 ? style_glyphs()->path_separator : "",
                state->steps.items[i].name);
    if (stage_of(state) != STAGE_LIST)
        return;
    const struct build_ranking *ranking = &build_of(view)->sections[state->section];
    if (state->section == BUILD_CRITICAL && ranking->rows.count > 0)
        fprintf(out, ", %s", build_chain_origin(build_of(view)));
    if (state->section == BUILD_HEADER && state->own_headers)
        fputs(", of the project's own", out);
    if (ranking->has_more)
        fprintf(out, " (only the first %s)", readable_exact(ROW_LIMIT).text);
}

const struct view_type build_view = {
    .title = "Build",
    .question = "which files, headers and jobs made a build slow or large?",
    .state_size = sizeof(struct state),
    .release_state = release_state,
    .keys = keys,
    .offer = offer,
    .load = load,
    .release = release,
    .ignores_measure = true,
    .shows_all_spans = true,
    .draw = draw,
    .act = act,
    .count_steps = count_steps,
    .status = status,
};
