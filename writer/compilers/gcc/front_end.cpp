/* gcc has no events for a header's end or an instantiation's start. So some of its hooks, which it
 * calls all the time, are wrapped, and each looks at where the compiler now is. */
#include "writer/compilers/gcc/front_end.h"

#include "writer/compilers/gcc/names.h"
#include "writer/compilers/gcc/spans.h"

/* cc1 parses as it reads. cc1plus reads every file first, so it is in each header twice: in Source
 * to preprocess it, and later in ParseSource. */
enum class Stage {
    OUTSIDE,
    READING,
    PARSING,
    DEFERRED, /* what C++ leaves for the end of the file */
};

static const unsigned MAX_HEADERS = 200;
static const unsigned MAX_DEFINITIONS = 1024;

static Stage stage;
static Name name;

/* The open spans: headers by the place of their #include, and functions and classes above them. */
static location_t headers[MAX_HEADERS];
static unsigned header_count;
static tree definitions[MAX_DEFINITIONS];
static unsigned definition_count;

static decltype(cpp_callbacks::file_change) next_file_change;
static decltype(lang_hooks.tree_size) next_tree_size;
static decltype(targetm.insert_attributes) next_insert_attributes;
static decltype(targetm.cxx.adjust_class_at_definition) next_adjust_class;

static void leave_headers(unsigned kept)
{
    for (; header_count > kept; header_count--)
        span_end();
}

static void enter_file(const line_map_ordinary *file)
{
    const location_t innermost = header_count > 0 ? headers[header_count - 1] : UNKNOWN_LOCATION;
    if (file == nullptr || linemap_included_from(file) == innermost)
        return;
    const line_map_ordinary *chain[MAX_HEADERS];
    unsigned count = 0;
    for (; file != nullptr && !MAIN_FILE_P(file) && count < MAX_HEADERS;
         file = linemap_included_from_linemap(line_table, file))
        chain[count++] = file;
    unsigned kept = 0;
    while (kept < MIN(count, header_count) &&
           headers[kept] == linemap_included_from(chain[count - 1 - kept]))
        kept++;
    leave_headers(kept);
    while (header_count < count) {
        file = chain[count - 1 - header_count];
        headers[header_count++] = linemap_included_from(file);
        span_begin(stage == Stage::READING ? PASSTRACE_NAME("Source")
                                           : PASSTRACE_NAME("ParseSource"),
                   ORDINARY_MAP_FILE_NAME(file));
    }
}

static void change_stage(Stage next)
{
    leave_headers(0);
    stage = next;
    if (next == Stage::DEFERRED)
        span_begin(PASSTRACE_NAME("PerformPendingInstantiations"));
}

static tree being_instantiated()
{
    const tinst_level *level = is_cxx() ? current_instantiation() : nullptr;
    return level != nullptr ? level->tldcl : NULL_TREE;
}

static void follow_file()
{
    if (definition_count > 0 || stage == Stage::DEFERRED)
        return;
    if (stage == Stage::READING) {
        enter_file(LINEMAPS_LAST_ORDINARY_MAP(line_table));
    } else if (at_eof != 0) {
        change_stage(Stage::DEFERRED);
    } else if (being_instantiated() == NULL_TREE) {
        const line_map_ordinary *file = nullptr;
        linemap_resolve_location(line_table, input_location, LRK_MACRO_EXPANSION_POINT, &file);
        enter_file(file);
    }
}

static void follow_parser()
{
    if (stage == Stage::READING && is_cxx())
        change_stage(Stage::PARSING);
    follow_file();
}

static void begin_definition(passtrace_name kind, tree node)
{
    if (definition_count == MAX_DEFINITIONS ||
        (definition_count > 0 && definitions[definition_count - 1] == node))
        return;
    follow_parser();
    definitions[definition_count++] = node;
    span_begin(kind, name.of(node));
}

static void end_definitions(unsigned kept)
{
    for (; definition_count > kept; definition_count--)
        span_end();
}

static void follow_class()
{
    tree node = being_instantiated();
    if (node != NULL_TREE && CLASS_TYPE_P(node) && !COMPLETE_TYPE_P(node) &&
        TYPE_BEING_DEFINED(node))
        begin_definition(PASSTRACE_NAME("InstantiateClass"), node);
}

void front_end_enter_function(tree function)
{
    /* A body that is being made has this mark, and no state of the language's yet. */
    if (stage == Stage::OUTSIDE || function == NULL_TREE || cfun == nullptr ||
        DECL_INITIAL(function) != error_mark_node || cfun->language != nullptr ||
        DECL_ARTIFICIAL(function) || DECL_ABSTRACT_ORIGIN(function) != NULL_TREE)
        return;
    if (being_instantiated() == function)
        begin_definition(PASSTRACE_NAME("InstantiateFunction"), function);
    else if (definition_count == 0 && being_instantiated() == NULL_TREE)
        begin_definition(PASSTRACE_NAME("ParseFunctionDefinition"), function);
}

void front_end_finish(tree function_or_class)
{
    for (unsigned i = definition_count; i-- > 0;) {
        if (definitions[i] == function_or_class) {
            end_definitions(i);
            follow_file();
            return;
        }
    }
}

static void on_file_change(cpp_reader *reader, const line_map_ordinary *file)
{
    next_file_change(reader, file);
    if (file != nullptr && stage == Stage::READING)
        follow_file();
}

/* For each node of a kind that only C++ has. */
static size_t on_tree_size(tree_code code)
{
    if (stage == Stage::PARSING || stage == Stage::DEFERRED)
        follow_class();
    return next_tree_size(code);
}

/* As each declaration begins. */
static void on_insert_attributes(tree node, tree *attributes)
{
    next_insert_attributes(node, attributes);
    if (stage == Stage::OUTSIDE || (DECL_P(node) && DECL_IS_UNDECLARED_BUILTIN(node)))
        return;
    /* After an error a definition may never finish. */
    if (seen_error() && current_function_decl == NULL_TREE && being_instantiated() == NULL_TREE)
        end_definitions(0);
    follow_parser();
    follow_class();
}

static void on_class_defined(tree type)
{
    next_adjust_class(type);
    front_end_finish(type);
}

void front_end_run(void (*parse)())
{
    const unsigned depth = passtrace_depth();
    span_begin(PASSTRACE_NAME("Frontend"));
    if (&parse_in != nullptr) {
        next_file_change = std::exchange(cpp_get_callbacks(parse_in)->file_change, on_file_change);
        next_tree_size = std::exchange(lang_hooks.tree_size, on_tree_size);
        next_insert_attributes = std::exchange(targetm.insert_attributes, on_insert_attributes);
        next_adjust_class = std::exchange(targetm.cxx.adjust_class_at_definition, on_class_defined);
        stage = Stage::READING;
    }
    parse();
    stage = Stage::OUTSIDE;
    header_count = definition_count = 0;
    spans_unwind(depth);
}
