#include "analyzer/query/code/stack_frames.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/model/function_names.h"
#include "analyzer/query/rows.h"

#include <string.h>

struct code_location code_location_of(sqlite3_stmt *row, int column)
{
    return (struct code_location){row_text(row, column), row_optional_text(row, column + 1),
                                  row_number(row, column + 2),
                                  sqlite3_column_int(row, column + 3) != 0};
}

struct known_stack {
    int64_t caller;
    size_t frame;
};

struct known_frame {
    size_t first, end; /* among the sources */
};

struct known_source {
    struct code_location location;
    bool is_standard;
};

/* Stacks share their callers and their frames, so each is read once. */
struct frame_reader {
    struct sequence sequence;
    bool hides_allocators;
    struct map stacks_by_id, frames_by_id; /* to an index plus one */
    ARRAY(struct known_stack) stacks;
    ARRAY(struct known_frame) frames;
    ARRAY(struct known_source) sources;
};

static size_t read_frame(struct frame_reader *reader, int64_t id)
{
    static const char query[] = "SELECT function, file, line, inlined, is_standard FROM frame"
                                " WHERE id = ? AND NOT (is_allocator AND ?) ORDER BY position";
    if (map_add(&reader->frames_by_id, (uint64_t)id, reader->frames.count + 1)) {
        const size_t first = reader->sources.count;
        for (sqlite3_stmt *row =
                 SEQUENCE_ROW(&reader->sequence, query, id, reader->hides_allocators);
             row != NULL; row = sequence_next_row(&reader->sequence, row))
            ARRAY_PUSH(&reader->sources, (struct known_source){code_location_of(row, 0),
                                                               sqlite3_column_int(row, 4) != 0});
        ARRAY_PUSH(&reader->frames, (struct known_frame){first, reader->sources.count});
    }
    return map_get(&reader->frames_by_id, (uint64_t)id) - 1;
}

/* A caller's id is lower, which also keeps a damaged database from leading in circles. */
static struct known_stack read_stack(struct frame_reader *reader, int64_t id)
{
    static const char query[] =
        "SELECT iif(caller_id < id, caller_id, 0), frame_id FROM _stack WHERE id = ?";
    if (map_add(&reader->stacks_by_id, (uint64_t)id, reader->stacks.count + 1)) {
        sqlite3_stmt *row = SEQUENCE_ROW(&reader->sequence, query, id);
        const int64_t caller = row != NULL ? sqlite3_column_int64(row, 0) : 0;
        const size_t frame = read_frame(reader, row != NULL ? sqlite3_column_int64(row, 1) : 0);
        ARRAY_PUSH(&reader->stacks, (struct known_stack){caller, frame});
    }
    return reader->stacks.items[map_get(&reader->stacks_by_id, (uint64_t)id) - 1];
}

static void read_frames(struct frame_reader *reader, int64_t id, bool skip_standard,
                        code_locations *frames)
{
    while (id != 0) {
        const struct known_stack stack = read_stack(reader, id);
        const struct known_frame frame = reader->frames.items[stack.frame];
        for (size_t index = frame.first; index < frame.end; index++) {
            struct code_location place = reader->sources.items[index].location;
            if (skip_standard && reader->sources.items[index].is_standard)
                continue;
            place.function = memory_copy_text(place.function, strlen(place.function));
            place.file =
                place.file != NULL ? memory_copy_text(place.file, strlen(place.file)) : NULL;
            ARRAY_PUSH(frames, place);
        }
        id = stack.caller;
    }
}

static bool end_reading(struct frame_reader *reader, struct error *error)
{
    for (size_t index = 0; index < reader->sources.count; index++) {
        free(reader->sources.items[index].location.function);
        free(reader->sources.items[index].location.file);
    }
    ARRAY_FREE(&reader->sources);
    ARRAY_FREE(&reader->frames);
    ARRAY_FREE(&reader->stacks);
    map_free(&reader->stacks_by_id);
    map_free(&reader->frames_by_id);
    return rows_end(&reader->sequence, error);
}

bool stack_frames_load(sqlite3 *db, const int64_t *stacks, const struct code_request *request,
                       struct code_ranking *ranking, struct error *error)
{
    struct frame_reader reader = {.sequence.db = db,
                                  .hides_allocators = request->sort->weights->has_heaps};
    /* While a statement stands at a row, SQLite does not lock the file anew for each look-up. */
    sequence_row(&reader.sequence, "SELECT 1 FROM main._run", NULL, 0);
    for (size_t index = 0; index < ranking->rows.count; index++) {
        code_locations *frames = &ranking->rows.items[index].frames;
        read_frames(&reader, stacks[index], request->skip_standard, frames);
        if (frames->count == 0)
            read_frames(&reader, stacks[index], false, frames);
        if (frames->count == 0)
            ARRAY_PUSH(frames, (struct code_location){.function = memory_format(UNKNOWN_FUNCTION),
                                                      .line = QUERY_UNKNOWN});
    }
    return end_reading(&reader, error);
}
