#include "analyzer/disasm/listing.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/saturate.h"
#include "analyzer/disasm/targets.h"
#include "analyzer/query/code/call_sites.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_SOURCE_SIZE = 256 << 20
};

typedef ARRAY(char *) source_file;

struct sources {
    struct intern_table paths;
    ARRAY(source_file) files; /* by the path's id */
};

static source_file read_source(const char *path)
{
    source_file lines = {0};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
        status.st_size > MAX_SOURCE_SIZE)
        return lines;
    FILE *file = fopen(path, "re");
    if (!file)
        return lines;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        const char *start = line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        start += strspn(start, " \t");
        for (char *tab = line; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        ARRAY_PUSH(&lines, memory_copy_text(start, strcspn(start, "\r\n")));
    }
    free(line);
    fclose(file);
    return lines;
}

static const char *source_line(struct sources *sources, const char *path, uint32_t line)
{
    const uint32_t id = intern(&sources->paths, path, strlen(path));
    if (id > sources->files.count)
        ARRAY_PUSH(&sources->files, read_source(path));
    const source_file *lines = &sources->files.items[id - 1];
    return line <= lines->count ? lines->items[line - 1] : "";
}

static void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        for (size_t line = 0; line < sources->files.items[i].count; line++)
            free(sources->files.items[i].items[line]);
        ARRAY_FREE(&sources->files.items[i]);
    }
    ARRAY_FREE(&sources->files);
    intern_free(&sources->paths);
}

bool listing_add(listing *rows, struct resolver_module *module,
                 const struct function_symbol *function, struct error *error)
{
    instruction_list code = {0};
    const bool decoded = objdump_function(module_path(module), function, &code, error);
    struct sources sources = {0};
    struct source_frame shown = {0};
    for (size_t i = 0; decoded && i < code.count; i++) {
        const struct instruction *instruction = &code.items[i];
        const uint64_t address = function->address + instruction->address - function->file_address;
        const struct source_frame place = resolver_frames(module, address).items[0];
        struct listing_row row = {.file = place.file, .line = place.line};
        if (place.file && place.line &&
            (place.line != shown.line || !shown.file || strcmp(place.file, shown.file) != 0)) {
            struct listing_row source = row;
            source.is_source = true;
            source.text = memory_format("%s", source_line(&sources, place.file, place.line));
            ARRAY_PUSH(rows, source);
            shown = place;
        }
        row.address = instruction->address;
        row.end = instruction->end;
        row.text = instruction_readable(module, function, instruction);
        ARRAY_PUSH(rows, row);
    }
    sources_free(&sources);
    instructions_free(&code);
    return decoded;
}

struct annotation {
    listing *rows;
    struct map rows_by_address; /* from 1 */
    const char *build_id;
    const char *name;
    bool found_build;
    bool found_name;
};

static void take_call_site(void *context, const struct call_site *site)
{
    struct annotation *annotation = context;
    const char *build_id = site->build_id;
    const bool same_name = strcmp(basename(site->module), annotation->name) == 0;
    const bool same_build = strcmp(build_id, annotation->build_id) == 0 && (*build_id || same_name);
    annotation->found_name |= same_name;
    annotation->found_build |= same_build;
    const uint64_t number = map_get(&annotation->rows_by_address, (uint64_t)site->address);
    if (!same_build || !number)
        return;
    struct listing_row *row = &annotation->rows->items[number - 1];
    saturating_add(&row->cost, site->cost);
    saturating_add(&row->companion_cost, site->companion_cost);
    row->estimated |= site->estimated;
}

bool listing_annotate(listing *rows, struct resolver_module *module, sqlite3 *db,
                      const struct measure *measure, struct error *error)
{
    const char *path = module_path(module);
    struct annotation annotation = {
        .rows = rows, .build_id = module_build_id(module), .name = basename(path)};
    /* A frame's address is that of a return: it lies past the first byte of its instruction. */
    for (size_t i = 0; i < rows->count; i++)
        for (uint64_t at = rows->items[i].address;
             !rows->items[i].is_source && at < rows->items[i].end; at++)
            map_add(&annotation.rows_by_address, at + 1, i + 1);
    const bool read = call_sites_each(db, measure, NULL, take_call_site, &annotation, error);
    map_free(&annotation.rows_by_address);
    if (!read || annotation.found_build)
        return read;
    if (annotation.found_name)
        return error_set(error, "%s: not the binary that was traced: its build id differs", path);
    return error_set(error, "%s: no %s stack in the trace passes through it", path,
                     measure->weights->subject);
}

void listing_free(listing *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free(rows->items[i].text);
    ARRAY_FREE(rows);
}
