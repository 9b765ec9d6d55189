/* A checkout's directory is found by vote: each file that only one run has looks for the file in
 * the other run with which it shares the longest ending. */
#include "analyzer/diff/names.h"

#include "analyzer/base/memory.h"

#include <string.h>

enum {
    LONGEST_PATH = 1024, /* the work on a path grows with its square */
    MOST_PREFIXES = 256,
};

static bool starts_word(const char *text, const char *at)
{
    return at == text || strchr(" (<['\"=,:", at[-1]);
}

static bool starts_path(const char *text, const char *at)
{
    return at[0] == '/' && at[1] != '/' && starts_word(text, at);
}

void names_collect_paths(const char *text, struct intern_table *paths)
{
    for (const char *start = text; (start = strchr(start, '/'));) {
        const char *end = start + 1;
        if (starts_path(text, start)) {
            while (*end && !strchr(":>\"", *end) && !starts_path(text, end))
                end++;
            /* An extension tells a file from a route, such as /v1/users. */
            const size_t size = (size_t)(end - start);
            const char *base = memrchr(start, '/', size);
            if (size <= LONGEST_PATH && memchr(base, '.', (size_t)(end - base)))
                intern(paths, start, size);
        }
        start = end;
    }
}

struct pair {
    uint32_t directories[2];
    size_t votes;
    size_t size; /* of the two together */
};

struct election {
    struct intern_table shared;  /* directories that hold a file of both runs */
    struct intern_table endings; /* of the files that only the other run has */
    ARRAY(const char *) files_by_ending;
    struct intern_table directories;
    ARRAY(struct pair) pairs;
    struct map pairs_by_directories;
};

static void index_file(struct election *election, const char *path, bool is_shared)
{
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        if (is_shared)
            intern(&election->shared, path, (size_t)(slash - path));
        else if (intern(&election->endings, slash, strlen(slash)) > election->files_by_ending.count)
            ARRAY_PUSH(&election->files_by_ending, path);
    }
}

static void vote(struct election *election, const char *path, const char *other, size_t ending)
{
    const size_t size = strlen(path) - ending;
    const size_t other_size = strlen(other) - ending;
    if (intern_find(&election->shared, path, size) ||
        intern_find(&election->shared, other, other_size))
        return;
    const struct pair pair = {
        {intern(&election->directories, path, size),
         intern(&election->directories, other, other_size)},
        .votes = 1,
        .size = size + other_size,
    };
    const uint64_t key = map_pair(pair.directories[0], pair.directories[1]);
    map_add(&election->pairs_by_directories, key, election->pairs.count + 1);
    const size_t index = map_get(&election->pairs_by_directories, key) - 1;
    if (index < election->pairs.count)
        election->pairs.items[index].votes++;
    else
        ARRAY_PUSH(&election->pairs, pair);
}

static void match_file(struct election *election, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        const uint32_t id = intern_find(&election->endings, slash, strlen(slash));
        if (id == 0 || id > election->files_by_ending.count)
            continue;
        /* The root is no checkout: /src and /ci/src are the pair for /src/a.c and /ci/src/a.c. */
        const char *other = election->files_by_ending.items[id - 1];
        if (strlen(other) > strlen(slash)) {
            vote(election, path, other, strlen(slash));
            return;
        }
    }
}

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    if (a->votes != b->votes)
        return a->votes > b->votes ? -1 : 1;
    return (a->size > b->size) - (a->size < b->size);
}

/* The size of the longest prefix that the text starts with, and of the slash after it; or 0. */
static size_t prefix_size(const char *text, const struct intern_table *prefixes)
{
    size_t longest = 0;
    for (size_t i = 0; i < prefixes->texts.count; i++) {
        const struct interned_text *prefix = &prefixes->texts.items[i];
        if (prefix->size >= longest && strncmp(text, prefix->text, prefix->size) == 0 &&
            text[prefix->size] == '/')
            longest = prefix->size + 1;
    }
    return longest;
}

static void elect(struct election *election, struct intern_table *prefixes)
{
    if (election->pairs.count > 0)
        qsort(election->pairs.items, election->pairs.count, sizeof(struct pair), compare_pairs);
    for (size_t i = 0; i < election->pairs.count && prefixes->texts.count < MOST_PREFIXES; i++) {
        const char *one =
            intern_text(&election->directories, election->pairs.items[i].directories[0]);
        const char *other =
            intern_text(&election->directories, election->pairs.items[i].directories[1]);
        /* Inside a checkout, a file has moved, or two only share a name. */
        if (prefix_size(one, prefixes) || prefix_size(other, prefixes))
            continue;
        intern(prefixes, one, strlen(one));
        intern(prefixes, other, strlen(other));
    }
}

void names_find_prefixes(const struct intern_table *paths, const struct intern_table *other_paths,
                         struct intern_table *prefixes)
{
    struct election election = {0};
    for (size_t i = 0; i < other_paths->texts.count; i++) {
        const struct interned_text *path = &other_paths->texts.items[i];
        index_file(&election, path->text, intern_find(paths, path->text, path->size) != 0);
    }
    for (size_t i = 0; i < paths->texts.count; i++) {
        const struct interned_text *path = &paths->texts.items[i];
        if (!intern_find(other_paths, path->text, path->size))
            match_file(&election, path->text);
    }
    elect(&election, prefixes);
    intern_free(&election.shared);
    intern_free(&election.endings);
    ARRAY_FREE(&election.files_by_ending);
    intern_free(&election.directories);
    ARRAY_FREE(&election.pairs);
    map_free(&election.pairs_by_directories);
}

char *name_without_prefixes(const char *text, const struct intern_table *prefixes)
{
    char *name = memory_zeroed(strlen(text) + 1, 1);
    char *out = name;
    for (const char *in = text; *in;) {
        /* The user's prefixes may be relative. */
        const size_t prefix = starts_word(text, in) ? prefix_size(in, prefixes) : 0;
        if (prefix)
            in += prefix;
        else
            *out++ = *in++;
    }
    return name;
}
