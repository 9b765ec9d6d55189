#include "analyzer/query/functions/row_set.h"

#include "analyzer/base/memory.h"

#include <sys/param.h>

enum {
    WORD_ROWS = 64
};

static uint64_t bits_below(uint32_t row)
{
    return (UINT64_C(1) << row % WORD_ROWS) - 1;
}

static uint64_t find_in_word(const struct lazy_tree *lazy, const bool *is_wanted, size_t first)
{
    const struct column_block names = *columns_block(lazy->rows, FUNCTION_NAME, first);
    const size_t name_count = lazy->digest->names.texts.count;
    uint64_t word = 0;
    for (size_t row = MIN(first + WORD_ROWS, lazy->rows->rows); row-- > first;) {
        const uint64_t name = (uint64_t)block_value(&names, row);
        word = word << 1 | is_wanted[name <= name_count ? name : UNKNOWN_NAME];
    }
    return word;
}

/* No weight that is added to another is negative. */
static uint64_t keep_weighty(const struct lazy_tree *lazy, uint64_t word, size_t first)
{
    uint64_t kept = 0;
    for (size_t index = 0; word != kept && index < lazy->shown_count; index++) {
        if (lazy->shown[index].total != lazy->shown[0].total)
            continue;
        const struct column_block weights =
            *columns_block(lazy->rows, lazy->shown[index].column, first);
        if ((int64_t)weights.base > 0)
            return word;
        for (uint64_t rest = word & ~kept; rest != 0; rest &= rest - 1) {
            const size_t bit = (size_t)__builtin_ctzll(rest);
            kept |= (uint64_t)(block_value(&weights, first + bit) > 0) << bit;
        }
    }
    return kept;
}

struct row_set row_set_find(const struct lazy_tree *lazy, const bool *is_wanted, bool needs_weight)
{
    if (memchr(is_wanted, true, lazy->digest->names.texts.count + 1) == NULL)
        return (struct row_set){0};
    const size_t word_count = lazy->rows->rows / WORD_ROWS + 1;
    const struct row_set set = {memory_zeroed(word_count, sizeof *set.words),
                                memory_zeroed(word_count + 1, sizeof *set.counts)};
    for (size_t index = 0; index * WORD_ROWS < lazy->rows->rows; index++) {
        const uint64_t word = find_in_word(lazy, is_wanted, index * WORD_ROWS);
        set.words[index] = needs_weight ? keep_weighty(lazy, word, index * WORD_ROWS) : word;
        set.counts[index + 1] =
            set.counts[index] + (uint32_t)__builtin_popcountll(set.words[index]);
    }
    return set;
}

void row_set_free(struct row_set *set)
{
    free(set->words);
    free(set->counts);
    *set = (struct row_set){0};
}

static size_t count_before(const struct row_set *set, uint32_t row)
{
    return set->counts[row / WORD_ROWS] +
           (size_t)__builtin_popcountll(set->words[row / WORD_ROWS] & bits_below(row));
}

size_t row_set_count(const struct row_set *set, const struct lazy_tree *lazy, uint32_t row)
{
    if (set->words == NULL || row == 0)
        return 0;
    const struct row_range below = lazy_tree_below(lazy, row, FUNCTION_DESCENDANTS);
    return count_before(set, below.end) - count_before(set, below.first);
}

/* A copy of a part of a set, from which rows are taken in order. */
struct row_queue {
    struct row_range range;
    uint64_t *words;
    size_t at, count;
};

static void drop_rows(struct row_queue *queue, struct row_range rows)
{
    const uint32_t offset = queue->range.first / WORD_ROWS * WORD_ROWS;
    const uint32_t first = MAX(rows.first, offset) - offset;
    const uint32_t end = MIN(MAX(rows.end, offset), queue->range.end) - offset;
    for (size_t index = first / WORD_ROWS; first < end && index <= end / WORD_ROWS; index++)
        queue->words[index] &= (index == first / WORD_ROWS ? bits_below(first) : 0) |
                               (index == end / WORD_ROWS ? ~bits_below(end) : 0);
}

static struct row_queue queue_below(const struct row_set *set, const struct lazy_tree *lazy,
                                    uint32_t row)
{
    struct row_queue queue = {.range = lazy_tree_below(lazy, row, FUNCTION_DESCENDANTS)};
    queue.count = queue.range.end / WORD_ROWS - queue.range.first / WORD_ROWS + 1;
    queue.words =
        memcpy(memory_resize(NULL, queue.count, sizeof *queue.words),
               set->words + queue.range.first / WORD_ROWS, queue.count * sizeof *queue.words);
    queue.words[0] &= ~bits_below(queue.range.first);
    queue.words[queue.count - 1] &= bits_below(queue.range.end);
    return queue;
}

/* 0 at the end, and then the queue is freed. */
static uint32_t take_row(struct row_queue *queue)
{
    while (queue->at < queue->count && queue->words[queue->at] == 0)
        queue->at++;
    if (queue->at == queue->count) {
        free(queue->words);
        return 0;
    }
    const uint64_t word = queue->words[queue->at];
    queue->words[queue->at] &= word - 1;
    return (uint32_t)((queue->range.first / WORD_ROWS + queue->at) * WORD_ROWS +
                      (size_t)__builtin_ctzll(word));
}

size_t row_set_count_near(const struct row_set *set, const struct row_set *other,
                          const struct lazy_tree *lazy, uint32_t row)
{
    size_t count = row_set_count(set, lazy, row);
    if (count == 0 || row_set_count(other, lazy, row) == 0)
        return 0;
    struct row_queue rest = queue_below(set, lazy, row);
    struct row_queue covers = queue_below(other, lazy, row);
    for (uint32_t cover; (cover = take_row(&covers)) != 0;) {
        const struct row_range below = lazy_tree_below(lazy, cover, FUNCTION_DESCENDANTS);
        drop_rows(&covers, below);
        drop_rows(&rest, below);
    }
    for (uint32_t each; (each = take_row(&rest)) != 0;)
        count -= !row_set_has(other, each) && row_set_count(other, lazy, each) == 0;
    return count;
}

int64_t row_set_weigh(const struct row_set *set, const struct lazy_tree *lazy, uint32_t row)
{
    if (row_set_count(set, lazy, row) == 0)
        return 0;
    int64_t weight = 0;
    struct row_queue queue = queue_below(set, lazy, row);
    for (uint32_t each; (each = take_row(&queue)) != 0;) {
        weight = digest_add(weight, lazy_tree_weight(lazy, each));
        drop_rows(&queue, lazy_tree_below(lazy, each, FUNCTION_DESCENDANTS));
    }
    return weight;
}
