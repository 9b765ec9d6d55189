#include "analyzer/symbols/demangle/detail.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/ascii.h"
#include "analyzer/base/text/bytes.h"
#include "analyzer/symbols/demangle/demangle.h"

#include <stdio.h>
#include <string.h>

/* \1 tells LLVM to add no prefix to a symbol. */
#define SEPARATORS " ,()[]'\"\1"

static bool may_start_symbol(const char *text, size_t size)
{
    return size > 2 && (text[0] == '?' ? text[1] != ' '
                                       : text[0] == '_' && (text[1] == 'Z' ||
                                                            (text[1] == 'R' && ISUPPER(text[2]))));
}

/* Passes over whole blocks of bytes that start no symbol. */
static size_t skip_to_candidate(const char *detail, size_t at, size_t size)
{
    for (; size - at > sizeof(byte_block); at += sizeof(byte_block)) {
        const byte_block first = block_at(detail + at);
        const byte_block second = block_at(detail + at + 1);
        const size_t skipped = first_marked(
            (byte_block)((first == '?') | ((first == '_') & ((second == 'Z') | (second == 'R')))));
        if (skipped < sizeof first)
            return at + skipped;
    }
    return at;
}

bool detail_may_have_symbol(const char *detail, size_t size)
{
    for (size_t at = 0; (at = skip_to_candidate(detail, at, size)) < size; at++)
        if (may_start_symbol(detail + at, size - at) &&
            (at == 0 || strchr(SEPARATORS, detail[at - 1]) != NULL))
            return true;
    return false;
}

/* Demanglers would take the ending of "_Z1fv.cpp" for that of a clone, as in "_Z1fv.cold.1". */
static bool ends_as_file(const char *text)
{
    enum {
        LONGEST_EXTENSION = 4
    };
    static const char *const clones[] = {"cold", "part", "isra", "llvm", "avx", "avx2",
                                         "sse2", "sse3", "sse4", "body", "exit"};
    size_t end = strlen(text);
    while (end > 0 && (ISDIGIT(text[end - 1]) || text[end - 1] == '.'))
        end--;
    const char *dot = memrchr(text, '.', end);
    if (dot == NULL)
        return false;
    const char *extension = dot + 1;
    const size_t size = strcspn(extension, ".");
    for (size_t i = 0; i < COUNT_OF(clones); i++)
        if (size == strlen(clones[i]) && memcmp(extension, clones[i], size) == 0)
            return false;
    return size <= LONGEST_EXTENSION && ISALPHA(*extension) &&
           strcspn(extension, SEPARATORS) >= size;
}

char *demangle_detail(const char *detail)
{
    if (strpbrk(detail, "/\\") != NULL || ends_as_file(detail))
        return NULL;
    char *result = NULL;
    size_t result_size;
    FILE *out = memory_checked(open_memstream(&result, &result_size));
    bool has_symbol = false;
    for (const char *at = detail + (*detail == '\1'); *at != '\0';) {
        const size_t size = strcspn(at, SEPARATORS);
        char *word = memory_copy_text(at, size);
        char *name = may_start_symbol(word, size) && !ends_as_file(word) ? demangle(word) : NULL;
        has_symbol |= name != NULL;
        fputs(name != NULL ? name : word, out);
        free(name);
        free(word);
        for (at += size; *at != '\0' && strchr(SEPARATORS, *at) != NULL; at++)
            if (*at != '\1')
                fputc(*at, out);
    }
    if (fclose(out) == 0 && has_symbol)
        return result;
    free(result);
    return NULL;
}
