/* Imports the input as one text format, after a line by which that format is told. */
#ifndef TESTS_FUZZ_TEXT_FUZZER_H
#define TESTS_FUZZ_TEXT_FUZZER_H

#include "analyzer/input/load.h"
#include "analyzer/support/memory.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

static inline int import_text(const char *format, const char *sign, const uint8_t *data,
                              size_t size)
{
    const size_t sign_size = strlen(sign);
    char *text = memory_resize(memory_copy_text(sign, sign_size), sign_size + size, 1);
    memcpy(text + sign_size, data, size);
    const char *path = file_with(text, sign_size + size);
    free(text);
    struct error error;
    sqlite3 *db = load_open(&path, 1, &(struct load_options){.format = format}, &error);
    if (db == NULL) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    sqlite3_close(db);
    return 0;
}

#endif
