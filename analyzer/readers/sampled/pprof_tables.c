#include "analyzer/readers/sampled/pprof_tables.h"

#include "analyzer/base/memory.h"
#include "analyzer/readers/sampled/reader.h"

#include <inttypes.h>
#include <string.h>

enum {
    FIELDS = MAPPING_FILE + 1, /* above every number that is read */
    MAX_INLINED = 1024,
};

static bool add_message(struct pprof_table *table, struct cursor message)
{
    uint64_t fields[FIELDS];
    if (!proto_numbers(message, fields, FIELDS))
        return false;
    ARRAY_PUSH(&table->messages, message);
    return map_add(&table->numbers, fields[ID], table->messages.count);
}

bool pprof_tables_add(struct pprof_tables *tables, const struct proto_field *field)
{
    const struct cursor bytes = field->bytes;
    switch (field->number) {
    case PROFILE_MAPPING:
        return add_message(&tables->mappings, bytes);
    case PROFILE_LOCATION:
        return add_message(&tables->locations, bytes);
    case PROFILE_FUNCTION:
        return add_message(&tables->functions, bytes);
    case PROFILE_STRING:
        ARRAY_PUSH(&tables->strings,
                   intern(&tables->texts, (const char *)bytes.at, (size_t)(bytes.end - bytes.at)));
        return true;
    default:
        return true;
    }
}

const char *pprof_string(const struct pprof_tables *tables, uint64_t index)
{
    return index < tables->strings.count ? intern_text(&tables->texts, tables->strings.items[index])
                                         : NULL;
}

static bool find(const struct pprof_table *table, uint64_t id, uint64_t fields[FIELDS])
{
    const uint64_t number = map_get(&table->numbers, id);
    return number != 0 && proto_numbers(table->messages.items[number - 1], fields, FIELDS);
}

static bool call_line(struct pprof_tables *tables, uint32_t *stack, struct cursor message)
{
    uint64_t line[FIELDS];
    uint64_t function[FIELDS] = {0};
    if (!proto_numbers(message, line, FIELDS) ||
        (line[LINE_FUNCTION] != 0 && !find(&tables->functions, line[LINE_FUNCTION], function)))
        return false;
    const char *name = pprof_string(
        tables, function[FUNCTION_NAME] != 0 ? function[FUNCTION_NAME] : function[FUNCTION_SYMBOL]);
    const char *file = pprof_string(tables, function[FUNCTION_FILE]);
    if (name == NULL || file == NULL)
        return false;
    *stack = sampled_call(tables->sink, tables->symbols, *stack, name, *file != '\0' ? file : NULL,
                          line[LINE_NUMBER] <= UINT32_MAX ? (uint32_t)line[LINE_NUMBER] : 0);
    return true;
}

/* A location without lines is named by its module and its offset in that file. */
static uint32_t call_address(struct pprof_tables *tables, uint32_t caller, struct cursor message)
{
    uint64_t location[FIELDS];
    uint64_t mapping[FIELDS] = {0};
    proto_numbers(message, location, FIELDS);
    find(&tables->mappings, location[LOCATION_MAPPING], mapping);
    const char *path = pprof_string(tables, mapping[MAPPING_FILE]);
    const uint64_t address = location[LOCATION_ADDRESS];
    char *name = path == NULL || *path == '\0'
                     ? memory_format("0x%" PRIx64, address)
                     : memory_format("%s+0x%" PRIx64, basename(path),
                                     address - mapping[MAPPING_START] + mapping[MAPPING_OFFSET]);
    const uint32_t stack = sink_call(tables->sink, caller, name, NULL, 0);
    free(name);
    return stack;
}

/* Its last line is the function into which the others are inlined. */
static bool call_location(struct pprof_tables *tables, uint32_t *stack, struct cursor location)
{
    ARRAY(struct cursor) lines = {0};
    struct cursor rest = location;
    for (struct proto_field field; lines.count <= MAX_INLINED && proto_next(&rest, &field);)
        if (field.number == LOCATION_LINE)
            ARRAY_PUSH(&lines, field.bytes);
    if (lines.count == 0)
        *stack = call_address(tables, *stack, location);
    bool is_sound = lines.count <= MAX_INLINED;
    while (is_sound && lines.count > 0)
        is_sound = call_line(tables, stack, lines.items[--lines.count]);
    ARRAY_FREE(&lines);
    return is_sound;
}

bool pprof_call(struct pprof_tables *tables, uint32_t *stack, uint64_t location)
{
    const uint32_t number = (uint32_t)map_get(&tables->locations.numbers, location);
    const uint64_t key = map_pair(*stack, number);
    const uint32_t known = (uint32_t)map_get(&tables->stacks, key);
    if (known != 0) {
        *stack = known;
        return true;
    }
    return number != 0 &&
           call_location(tables, stack, tables->locations.messages.items[number - 1]) &&
           map_add(&tables->stacks, key, *stack);
}

static void table_free(struct pprof_table *table)
{
    ARRAY_FREE(&table->messages);
    map_free(&table->numbers);
}

void pprof_tables_free(struct pprof_tables *tables)
{
    intern_free(&tables->texts);
    ARRAY_FREE(&tables->strings);
    table_free(&tables->mappings);
    table_free(&tables->locations);
    table_free(&tables->functions);
    map_free(&tables->stacks);
}
