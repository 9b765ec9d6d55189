#include "analyzer/sink/build/includes.h"

#include "analyzer/base/memory.h"

#include <string.h>

char *with_forward_slashes(const char *path, size_t size)
{
    char *copy = memory_copy_text(path, size);
    for (char *at = copy; (at = strchr(at, '\\')) != NULL;)
        *at = '/';
    return copy;
}

/* The text from `path` to `end` is empty or ends with a slash. */
static bool can_go_up(const char *path, const char *end)
{
    const size_t size = (size_t)(end - path);
    return size > 1 &&
           !(size >= 3 && memcmp(end - 3, "../", 3) == 0 && (size == 3 || end[-4] == '/'));
}

/* As db/parts/build/plain_path.sql: unlike path_simplify(), it keeps a share's two slashes. */
static void make_plain(char *path)
{
    char *to = path;
    const char *from = path;
    for (const char *slash; (slash = strchr(from, '/')) != NULL; from = slash + 1) {
        if (strncmp(from, "../", 3) == 0 && can_go_up(path, to)) {
            while (to > path && to[-1] == '/')
                to--;
            while (to > path && to[-1] != '/')
                to--;
        } else if (strncmp(from, "./", 2) != 0) {
            memmove(to, from, (size_t)(slash + 1 - from));
            to += slash + 1 - from;
        }
    }
    memmove(to, from, strlen(from) + 1);
}

struct included_file includes_file(struct includes *includes, const char *path, size_t size)
{
    const uint32_t id = intern(&includes->spellings, path, size);
    if (id <= includes->files.count)
        return includes->files.items[id - 1];
    char *plain = with_forward_slashes(path, size);
    make_plain(plain);
    const char *slash = strrchr(plain, '/');
    const char *base = slash != NULL ? slash + 1 : plain;
    const char *dot = strrchr(base, '.');
    struct included_file file = {.base_name = intern(&includes->base_names, base, strlen(base))};
    if (dot == NULL || strspn(dot + 1, "hiHI") > 0)
        file.header = intern(&includes->header_paths, plain, strlen(plain));
    if (file.header > includes->headers.count)
        ARRAY_PUSH(&includes->headers, (struct header_sum){0});
    free(plain);
    ARRAY_PUSH(&includes->files, file);
    return file;
}

uint32_t includes_extend(struct includes *includes, uint32_t chain, uint32_t base_name)
{
    const uint64_t id = map_get_or_add(&includes->chain_ids, map_pair(chain, base_name),
                                       includes->chains.count + 1);
    if (id > includes->chains.count)
        ARRAY_PUSH(&includes->chains, (struct chain_link){chain, base_name});
    return (uint32_t)id;
}

void includes_add(struct includes *includes, uint32_t header, uint32_t chain, bool is_direct,
                  const struct build_sum *part)
{
    struct header_sum *whole = &includes->headers.items[header - 1];
    build_sum_add(&whole->sum, part);
    whole->is_direct |= is_direct;
    const uint64_t id = map_get_or_add(&includes->chain_sum_ids, map_pair(header, chain),
                                       includes->chain_sums.count + 1);
    if (id > includes->chain_sums.count)
        ARRAY_PUSH(&includes->chain_sums, (struct chain_sum){.header = header, .chain = chain});
    build_sum_add(&includes->chain_sums.items[id - 1].sum, part);
}

char *includes_chain_text(const struct includes *includes, uint32_t chain)
{
    uint32_t left = UINT32_MAX;
    if (chain != 0 && includes->chains.items[chain - 1].base_name >= CHAIN_CUT) {
        left = includes->chains.items[chain - 1].base_name - CHAIN_CUT;
        chain = includes->chains.items[chain - 1].before;
    }
    char *text = NULL;
    for (; chain != 0 && left-- > 0; chain = includes->chains.items[chain - 1].before) {
        const char *name =
            intern_text(&includes->base_names, includes->chains.items[chain - 1].base_name);
        char *inner = text;
        text = inner != NULL ? memory_format("%s > %s", name, inner) : memory_format("%s", name);
        free(inner);
    }
    return text;
}

void includes_free(struct includes *includes)
{
    intern_free(&includes->spellings);
    intern_free(&includes->base_names);
    intern_free(&includes->header_paths);
    ARRAY_FREE(&includes->files);
    ARRAY_FREE(&includes->headers);
    ARRAY_FREE(&includes->chains);
    ARRAY_FREE(&includes->chain_sums);
    map_free(&includes->chain_ids);
    map_free(&includes->chain_sum_ids);
}
