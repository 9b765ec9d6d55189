/* libdw's own look-ups need .debug_aranges, which clang omits, and walk a whole unit for each
 * address. So units and scopes are indexed here. */
#include "analyzer/symbols/debug_info.h"

#include "analyzer/base/memory.h"
#include "analyzer/symbols/demangle/demangle.h"
#include "analyzer/symbols/ranges.h"

#include <dwarf.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_QUALIFIERS = 32,
    MAX_REFERENCES = 16,
};

/* Scopes and units are numbered from 1. */
struct scope {
    Dwarf_Die die;
    size_t parent;
    const char *function; /* with `symbol`, found on first use */
    const char *symbol;
};

struct unit {
    Dwarf_Die die;  /* has the lines */
    Dwarf_Die tree; /* has the scopes: another one with -gsplit-dwarf */
    range_set code; /* to scopes */
    bool is_split;
    bool indexed;
};

struct debug_info {
    struct intern_table *texts;
    const char *directory;
    const char *missing_part;
    ARRAY(struct unit) units;
    ARRAY(struct scope) scopes;
    range_set code;      /* to units */
    struct map unit_of;  /* by Dwarf_CU */
    struct map owner_of; /* the scope around a function that has no linkage name, by its entry */
};

static const char *keep(struct debug_info *info, char *text)
{
    const uint32_t id = intern(info->texts, text, strlen(text));
    free(text);
    return intern_text(info->texts, id);
}

static bool add_ranges(range_set *ranges, Dwarf_Die *die, size_t value)
{
    const size_t before = ranges->count;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start && start < end) /* the linker moves the code that it discards to 0 */
            ARRAY_PUSH(ranges, (struct range){.start = start, .end = end, .value = value});
    return ranges->count > before;
}

struct debug_info *debug_info_new(Dwarf *dwarf, const char *directory, struct intern_table *texts)
{
    struct debug_info *info = memory_zeroed(1, sizeof *info);
    info->texts = texts;
    info->directory = directory;
    struct unit unit = {0};
    uint8_t type;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &unit.die, NULL) == 0;) {
        if (!unit.die.addr)
            continue;
        unit.tree = unit.die;
        unit.is_split = type == DW_UT_skeleton;
        ARRAY_PUSH(&info->units, unit);
        map_add(&info->unit_of, (uintptr_t)unit.tree.cu, info->units.count);
        add_ranges(&info->code, &unit.die, info->units.count);
    }
    ranges_sort(&info->code);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++)
        ARRAY_FREE(&info->units.items[i].code);
    ARRAY_FREE(&info->units);
    ARRAY_FREE(&info->scopes);
    ARRAY_FREE(&info->code);
    map_free(&info->unit_of);
    map_free(&info->owner_of);
    free(info);
}

/* Notes an entry. Returns whether its children matter, and sets `scope` to the one they are in. */
static bool visit(struct debug_info *info, struct unit *unit, Dwarf_Die *die, size_t *scope)
{
    const int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram && *scope && !dwarf_hasattr(die, DW_AT_linkage_name))
        map_add(&info->owner_of, (uintptr_t)die->addr, *scope);
    switch (tag) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine:
        if (!add_ranges(&unit->code, die, info->scopes.count + 1) &&
            dwarf_hasattr(die, DW_AT_declaration))
            return false;
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        break;
    default:
        return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
    }
    ARRAY_PUSH(&info->scopes, (struct scope){.die = *die, .parent = *scope});
    *scope = info->scopes.count;
    return true;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *path_from(struct debug_info *info, const char *directory, const char *name)
{
    const bool is_closed = *directory && directory[strlen(directory) - 1] == '/';
    return *name == '/'
               ? name
               : keep(info, memory_format("%s%s%s", directory, is_closed ? "" : "/", name));
}

/* Why the unit's .dwo file cannot be used, or NULL. libdw would open whatever is at its places. */
static const char *join_split_unit(struct debug_info *info, struct unit *unit, const char **path)
{
    const char *name = text_attribute(&unit->die, DW_AT_dwo_name);
    name = name ? name : text_attribute(&unit->die, DW_AT_GNU_dwo_name);
    const char *built_in = text_attribute(&unit->die, DW_AT_comp_dir);
    if (!name)
        return NULL;
    const char *const places[] = {
        path_from(info, info->directory, name),
        path_from(info, path_from(info, info->directory, built_in ? built_in : ""), name)};
    const char *cause = "is missing";
    *path = places[1];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct stat status;
        if (stat(places[i], &status) != 0)
            continue;
        *path = places[i];
        if (!S_ISREG(status.st_mode))
            return "is not a regular file";
        cause = "is of another build, unreadable, or compressed with zstd";
    }
    Dwarf_Die tree;
    if (dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &tree, NULL, NULL, NULL) != 0 || !tree.addr)
        return cause;
    unit->tree = tree;
    map_add(&info->unit_of, (uintptr_t)tree.cu, (size_t)(unit - info->units.items) + 1);
    return NULL;
}

bool debug_info_is_split(const struct debug_info *info)
{
    for (size_t i = 0; i < info->units.count; i++)
        if (info->units.items[i].is_split)
            return true;
    return false;
}

const char *debug_info_missing_part(const struct debug_info *info)
{
    return info->missing_part;
}

static void index_unit(struct debug_info *info, struct unit *unit)
{
    if (unit->indexed)
        return;
    unit->indexed = true;
    const char *path = NULL;
    const char *cause = unit->is_split ? join_split_unit(info, unit, &path) : NULL;
    if (cause && !info->missing_part)
        info->missing_part = keep(info, memory_format("%s %s", path, cause));
    ARRAY(struct scope) pending = {0};
    struct scope next = {0};
    if (dwarf_child(&unit->tree, &next.die) == 0)
        ARRAY_PUSH(&pending, next);
    /* Entries lie in the order of this walk, unless a damaged sibling link leads back. */
    for (const void *last = unit->tree.addr; pending.count;) {
        struct scope entry = pending.items[--pending.count];
        if (entry.die.addr <= last)
            continue;
        last = entry.die.addr;
        next.parent = entry.parent;
        if (dwarf_siblingof(&entry.die, &next.die) == 0)
            ARRAY_PUSH(&pending, next);
        if (visit(info, unit, &entry.die, &next.parent) && dwarf_child(&entry.die, &next.die) == 0)
            ARRAY_PUSH(&pending, next);
    }
    ARRAY_FREE(&pending);
    ranges_sort(&unit->code);
}

/* The scope in which a function was declared, or 0. */
static size_t owner_of(struct debug_info *info, Dwarf_Die die)
{
    Dwarf_Attribute link;
    for (int i = 0; i < MAX_REFERENCES && (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                                           dwarf_attr(&die, DW_AT_specification, &link));
         i++)
        if (!dwarf_formref_die(&link, &die))
            return 0;
    const size_t unit = map_get(&info->unit_of, (uintptr_t)die.cu);
    if (unit)
        index_unit(info, &info->units.items[unit - 1]);
    return map_get(&info->owner_of, (uintptr_t)die.addr);
}

/* gcc gives no linkage name to a function that is local to its file, such as any member of a
 * std::vector of a local type. */
static char *qualified_name(struct debug_info *info, Dwarf_Die die, const char *own_name)
{
    char *name = memory_format("%s", own_name);
    size_t owner = owner_of(info, die);
    for (int i = 0; owner && i < MAX_QUALIFIERS; i++) {
        struct scope scope = info->scopes.items[owner - 1];
        const int tag = dwarf_tag(&scope.die);
        const char *part = text_attribute(&scope.die, DW_AT_name);
        if (!part)
            part = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
        char *longer = memory_format("%s::%s", part, name);
        free(name);
        name = longer;
        owner = tag == DW_TAG_subprogram ? owner_of(info, scope.die) : scope.parent;
    }
    return name;
}

static struct scope named_scope(struct debug_info *info, size_t number)
{
    struct scope scope = info->scopes.items[number - 1];
    if (scope.function)
        return scope;
    const char *name = text_attribute(&scope.die, DW_AT_name);
    const char *symbol = text_attribute(&scope.die, DW_AT_linkage_name);
    if (!symbol)
        symbol = text_attribute(&scope.die, DW_AT_MIPS_linkage_name);
    char *function = symbol ? demangle(symbol) : NULL;
    if (!function && (name || symbol))
        function = qualified_name(info, scope.die, name ? name : symbol);
    scope.function = function ? keep(info, function) : NULL;
    scope.symbol = symbol ? symbol : name;
    info->scopes.items[number - 1] = scope;
    return scope;
}

static const char *full_path(struct debug_info *info, struct unit *unit, const char *file)
{
    if (!file || *file == '/')
        return file;
    const char *directory = text_attribute(&unit->die, DW_AT_comp_dir);
    /* libdw has joined the two already for a file in that very directory. */
    if (!directory || *directory != '/')
        return file;
    return keep(info, memory_format("%s/%s", directory, file));
}

static struct source_frame call_site(struct debug_info *info, struct unit *unit, Dwarf_Die *call)
{
    struct source_frame frame = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        frame.file = full_path(info, unit, dwarf_filesrc(files, number, NULL, NULL));
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
        frame.line = (uint32_t)number;
    return frame;
}

void debug_info_frames(struct debug_info *info, uint64_t address, frame_list *frames)
{
    struct source_frame frame = {0};
    const size_t unit_number = ranges_find(&info->code, address);
    if (!unit_number) {
        ARRAY_PUSH(frames, frame);
        return;
    }
    struct unit *unit = &info->units.items[unit_number - 1];
    index_unit(info, unit);
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0) {
        frame.file = full_path(info, unit, dwarf_linesrc(row, NULL, NULL));
        frame.line = (uint32_t)line;
    }
    for (size_t number = ranges_find(&unit->code, address); number;) {
        struct scope scope = named_scope(info, number);
        frame.function = scope.function;
        frame.symbol = scope.symbol;
        if (dwarf_tag(&scope.die) != DW_TAG_inlined_subroutine)
            break;
        frame.inlined = true;
        if (frame.function)
            ARRAY_PUSH(frames, frame);
        frame = call_site(info, unit, &scope.die);
        number = scope.parent;
    }
    ARRAY_PUSH(frames, frame);
}

uint32_t debug_info_declared_line(struct debug_info *info, uint64_t address)
{
    const size_t unit_number = ranges_find(&info->code, address);
    if (!unit_number)
        return 0;
    struct unit *unit = &info->units.items[unit_number - 1];
    index_unit(info, unit);
    for (size_t number = ranges_find(&unit->code, address); number;) {
        struct scope *scope = &info->scopes.items[number - 1];
        int line;
        if (dwarf_tag(&scope->die) == DW_TAG_subprogram)
            return dwarf_decl_line(&scope->die, &line) == 0 ? (uint32_t)line : 0;
        number = scope->parent;
    }
    return 0;
}
