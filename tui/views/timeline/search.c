/* Which spans a search finds: by name, by detail or by an argument. */
#include <string.h>
#include <strings.h>

#include "analyzer/query/timeline/facts.h"
#include "tui/views/timeline/board.h"

static bool accepts_text(const void *matcher, const char *text)
{
    return matcher_finds(*(const struct matcher *)matcher, text);
}

static bool begins_with(const struct matcher *matcher, const char *text, const char *start,
                        size_t size)
{
    return (matcher->exact_case ? strncmp : strncasecmp)(text, start, size) == 0;
}

/* `id=12` must not find the request 123, so after a key the value is whole, unless `*` ends it. */
static bool accepts_argument(const void *context, const char *key, const char *value)
{
    static const char family[] = "args.";
    const struct matcher *matcher = context;
    const char *pattern = matcher->pattern;
    const size_t key_size = strcspn(pattern, "=");
    if (pattern[key_size] == '\0')
        return matcher_finds(*matcher, value);
    if (strlen(key) != key_size && strncmp(key, family, strlen(family)) == 0)
        key += strlen(family);
    if (strlen(key) != key_size || !begins_with(matcher, key, pattern, key_size))
        return matcher_finds(*matcher, value);
    const char *wanted = pattern + key_size + 1;
    const size_t size = strlen(wanted);
    const bool is_open = size > 0 && wanted[size - 1] == '*';
    return begins_with(matcher, value, wanted, size - is_open) &&
           (size == 0 || is_open || value[size] == '\0');
}

int64_t board_find(struct board *board, struct matcher matcher, int64_t from_id, bool forward)
{
    return timeline_find(&board->reader, from_id, forward,
                         (struct timeline_search){accepts_text, accepts_argument, &matcher});
}

struct argument_search {
    const struct matcher *matcher;
    bool found;
};

static void try_argument(void *context, const char *key, const char *value)
{
    struct argument_search *search = context;
    search->found |= accepts_argument(search->matcher, key, value);
}

bool board_argument_matches(struct board *board, struct matcher matcher, int64_t id)
{
    struct argument_search search = {&matcher, false};
    timeline_each_argument(&board->reader, id, try_argument, &search);
    return search.found;
}
