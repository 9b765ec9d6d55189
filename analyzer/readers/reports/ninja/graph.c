#include "analyzer/readers/reports/ninja/graph.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/regular_file.h"
#include "analyzer/base/text/path.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 32,
    MAX_FILES = 200000,
};

/* A variable's value before an assignment, for the end of a `subninja`. */
struct shadowed {
    uint32_t variable;
    char *value;
};

struct manifest {
    struct graph *graph;
    const char *directory;
    struct error *error;
    size_t files_read;
    struct intern_table variables;
    ARRAY(char *) values; /* by variable; NULL if it is not set */
    ARRAY(struct shadowed) shadowed;
    /* Only paths matter here, so a longer value is cut. */
    char text[PATH_MAX];
    size_t size;
};

static void append(struct manifest *manifest, const char *text, size_t size)
{
    const size_t room = sizeof manifest->text - 1 - manifest->size;
    memcpy(manifest->text + manifest->size, text, size < room ? size : room);
    manifest->size += size < room ? size : room;
}

static size_t name_size(const char *at, bool with_dots)
{
    size_t size = 0;
    while (isalnum((unsigned char)at[size]) || at[size] == '_' || at[size] == '-' ||
           (with_dots && at[size] == '.'))
        size++;
    return size;
}

/* From after a dollar sign to after what it introduces. */
static const char *expand_dollar(struct manifest *manifest, const char *at)
{
    const bool is_braced = *at == '{';
    const size_t size = name_size(at + is_braced, is_braced);
    if (size == 0) {
        append(manifest, at, *at != '\0');
        return at + (*at != '\0');
    }
    const uint32_t variable = intern_find(&manifest->variables, at + is_braced, size);
    const char *value = variable != 0 && variable <= manifest->values.count
                            ? manifest->values.items[variable - 1]
                            : NULL;
    if (value != NULL)
        append(manifest, value, strlen(value));
    at += is_braced + size;
    return at + (is_braced && *at == '}');
}

/* Puts into `text` what stands before any of `stops`, which starts with the dollar sign. */
static const char *expand(struct manifest *manifest, const char *at, const char *stops)
{
    manifest->size = 0;
    for (at += strspn(at, " ");;) {
        const size_t size = strcspn(at, stops);
        append(manifest, at, size);
        at += size;
        if (*at != '$')
            break;
        at = expand_dollar(manifest, at + 1);
    }
    manifest->text[manifest->size] = '\0';
    return at;
}

static void assign(struct manifest *manifest, const char *name, size_t size, const char *value)
{
    expand(manifest, value, "$");
    const uint32_t variable = intern(&manifest->variables, name, size);
    if (variable > manifest->values.count)
        ARRAY_PUSH(&manifest->values, NULL);
    char **slot = &manifest->values.items[variable - 1];
    ARRAY_PUSH(&manifest->shadowed, (struct shadowed){variable, *slot});
    *slot = memory_format("%s", manifest->text);
}

static void undo_assignments(struct manifest *manifest, size_t kept)
{
    while (manifest->shadowed.count > kept) {
        const struct shadowed last = manifest->shadowed.items[--manifest->shadowed.count];
        free(manifest->values.items[last.variable - 1]);
        manifest->values.items[last.variable - 1] = last.value;
    }
}

char *graph_normalize(char *path)
{
    for (char *slash = path; (slash = strchr(slash, '\\')) != NULL;)
        *slash = '/';
    return path_simplify(path);
}

/* OUTPUTS [| OUTPUTS]: RULE INPUTS [| INPUTS] [|| INPUTS] [|@ CHECKS]. Nothing waits for checks. */
static void add_statement(struct manifest *manifest, const char *at)
{
    struct graph *graph = manifest->graph;
    bool is_output = true;
    while (*at != '\0' && strncmp(at, "|@", 2) != 0) {
        if (*at == ':') {
            at += 1 + strspn(at + 1, " ");
            at += name_size(at, true);
            is_output = false;
        } else if (*at == ' ' || *at == '|') {
            at++;
        } else {
            at = expand(manifest, at, "$ :|");
            const char *path = graph_normalize(manifest->text);
            const uint32_t file = intern(&graph->files, path, strlen(path));
            if (is_output)
                map_add(&graph->makers, file, graph->inputs_ends.count + 1);
            else
                ARRAY_PUSH(&graph->inputs, file);
        }
    }
    ARRAY_PUSH(&graph->inputs_ends, graph->inputs.count);
}

struct reading {
    FILE *file;
    char *part;
    size_t part_capacity;
    ARRAY(char) line;
};

/* With those that a dollar sign at its end joins to it. NULL at the end of the file. */
static const char *next_line(struct reading *reading)
{
    reading->line.count = 0;
    for (bool is_first = true;; is_first = false) {
        if (getline(&reading->part, &reading->part_capacity, reading->file) < 0)
            return is_first ? NULL : reading->line.items;
        const char *part = reading->part + (is_first ? 0 : strspn(reading->part, " "));
        size_t size = strcspn(part, "\r\n");
        size_t dollars = 0;
        while (dollars < size && part[size - 1 - dollars] == '$')
            dollars++;
        const bool goes_on = dollars % 2 == 1 && !(is_first && part[strspn(part, " ")] == '#');
        size -= goes_on;
        ARRAY_RESERVE(&reading->line, reading->line.count + size + 1);
        memcpy(reading->line.items + reading->line.count, part, size);
        reading->line.count += size;
        reading->line.items[reading->line.count] = '\0';
        if (!goes_on)
            return reading->line.items;
    }
}

static FILE *open_part(struct manifest *manifest, const char *name, int depth)
{
    if (depth > MAX_DEPTH || manifest->files_read++ == MAX_FILES) {
        error_set(manifest->error, "%s: more than %d levels of includes, or %d files", name,
                  MAX_DEPTH, MAX_FILES);
        return NULL;
    }
    char *path = memory_format("%s%s", *name == '/' ? "" : manifest->directory, name);
    const int descriptor = regular_file_open(path, 0, manifest->error);
    free(path);
    return descriptor >= 0 ? memory_checked(fdopen(descriptor, "r")) : NULL;
}

static bool is_keyword(const char *line, size_t size, const char *keyword)
{
    return size == strlen(keyword) && memcmp(line, keyword, size) == 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_DEPTH */
static bool read_part(struct manifest *manifest, const char *name, int depth)
{
    struct reading reading = {.file = open_part(manifest, name, depth)};
    if (reading.file == NULL)
        return false;
    bool is_whole = true;
    for (const char *line; is_whole && (line = next_line(&reading)) != NULL;) {
        const size_t size = name_size(line, true);
        const char *rest = line + size + strspn(line + size, " ");
        const bool has_scope = is_keyword(line, size, "subninja");
        if (size > 0 && *rest == '=') {
            assign(manifest, line, size, rest + 1);
        } else if (is_keyword(line, size, "build")) {
            add_statement(manifest, rest);
        } else if (has_scope || is_keyword(line, size, "include")) {
            const size_t assignments = manifest->shadowed.count;
            expand(manifest, rest, "$ ");
            is_whole = read_part(manifest, manifest->text, depth + 1);
            if (has_scope)
                undo_assignments(manifest, assignments);
        }
    }
    fclose(reading.file);
    free(reading.part);
    ARRAY_FREE(&reading.line);
    return is_whole;
}

bool graph_read(struct graph *graph, const char *directory, struct error *error)
{
    *graph = (struct graph){0};
    struct manifest manifest = {.graph = graph, .directory = directory, .error = error};
    const bool is_whole = read_part(&manifest, "build.ninja", 0);
    undo_assignments(&manifest, 0);
    intern_free(&manifest.variables);
    ARRAY_FREE(&manifest.values);
    ARRAY_FREE(&manifest.shadowed);
    return is_whole;
}

void graph_free(struct graph *graph)
{
    intern_free(&graph->files);
    map_free(&graph->makers);
    ARRAY_FREE(&graph->inputs);
    ARRAY_FREE(&graph->inputs_ends);
}
