/* Reads the input as one format, after a line by which that format is told. */
#ifndef TESTS_FUZZ_TEXT_FUZZER_H
#define TESTS_FUZZ_TEXT_FUZZER_H

#include "analyzer/base/memory.h"
#include "analyzer/db/store.h"
#include "analyzer/readers/format.h"
#include "analyzer/symbols/symbols.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

/* Creating a database takes far longer than reading an input. */
enum {
    INPUTS_PER_DATABASE = 1000
};

static struct {
    int descriptor;
    struct store *store;
    struct sink *sink;
    size_t inputs;
} database;

static inline void insist(bool holds, const struct error *error)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", error->message);
    abort();
}

static inline void finish_database(void)
{
    struct error error;
    if (database.sink == NULL)
        return;
    sink_finish(database.sink);
    database.sink = NULL;
    insist(store_commit(database.store, &error), &error);
    close(database.descriptor);
}

static inline struct sink *next_sink(void)
{
    if (database.inputs++ % INPUTS_PER_DATABASE != 0)
        return database.sink;
    if (database.sink == NULL)
        atexit(finish_database);
    finish_database();
    database.descriptor = memfd_create("database", MFD_CLOEXEC);
    database.store = store_begin(database.descriptor, "memory");
    database.sink = sink_create(database.store, true);
    return database.sink;
}

static inline bool keep_reading(void *context, uint64_t bytes_read)
{
    (void)context;
    (void)bytes_read;
    return true;
}

static inline int import_text(const char *name, const char *sign, const uint8_t *data, size_t size)
{
    const size_t sign_size = strlen(sign);
    char *text = memory_resize(memory_copy_text(sign, sign_size), sign_size + size, 1);
    memcpy(text + sign_size, data, size);
    const char *path = file_with(text, sign_size + size);
    free(text);

    struct error error;
    struct file_head head;
    format_list found = {0};
    const struct format_search search = {path, &head, false, input_format_named(name, &error)};
    insist(search.wanted != NULL && file_head_read(path, &head, &error), &error);
    input_formats_find(&search, &found, &error);
    ARRAY_FREE(&found);

    const struct input_format *format = search.wanted;
    const struct read_progress progress = {keep_reading, NULL};
    struct symbols symbols = {0};
    struct sink *sink = next_sink();
    sink_input_begin(sink, &(struct sink_input){.path = path, .format = name, .clock = "wall"});
    if (format->read != NULL)
        format->read(path, sink, &symbols, &progress, &error);
    else
        format->feed(format->parse(path, NULL, NULL), size, sink, &symbols, &progress, &error);
    sink_input_end(sink);
    symbols_free(&symbols);
    return 0;
}

#endif
