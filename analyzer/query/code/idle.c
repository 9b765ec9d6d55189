#include "analyzer/query/code/idle.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"

#include <string.h>

/* Keeps the lives for which `was_removed` holds. */
static void keep_removed(idle_lives *lives, const bool *was_removed)
{
    size_t kept = 0;
    for (size_t index = 0; index < lives->count; index++) {
        if (was_removed[index])
            lives->items[kept++] = lives->items[index];
        else
            free(lives->items[index].name);
    }
    lives->count = kept;
}

static void take_from_whole(struct cost *whole, const struct idle_life *life)
{
    whole->figures[FIGURE_TOTAL_DUR] -= life->self_dur;
}

void idle_lives_leave_tree(idle_lives *lives, struct call_tree *tree)
{
    struct map positions = {0};
    for (size_t index = 0; index < lives->count; index++)
        map_add(&positions, (uint64_t)lives->items[index].path_id, index + 1);
    bool *was_removed = memory_zeroed(lives->count + 1, sizeof *was_removed);
    for (uint32_t *link = &tree->nodes[0].first_child; *link != 0;) {
        struct call_node *node = &tree->nodes[*link];
        const size_t position = map_get(&positions, (uint64_t)node->id);
        if (position == 0 || node->first_child != 0) {
            link = &node->next_sibling;
            continue;
        }
        was_removed[position - 1] = true;
        take_from_whole(&tree->nodes[0].cost, &lives->items[position - 1]);
        *link = node->next_sibling;
    }
    keep_removed(lives, was_removed);
    free(was_removed);
    map_free(&positions);
}

void idle_lives_leave_ranking(idle_lives *lives, struct ranking *ranking)
{
    bool *was_removed = memory_zeroed(lives->count + 1, sizeof *was_removed);
    for (size_t index = 0; index < lives->count; index++) {
        const struct idle_life *life = &lives->items[index];
        for (size_t at = 0; at < ranking->count && !was_removed[index]; at++) {
            struct ranking_row *row = &ranking->rows[at];
            /* With another self time, spans of the program's own share the name. */
            if (row->cost.figures[FIGURE_SELF_DUR] != life->self_dur ||
                strcmp(row->name, life->name) != 0)
                continue;
            was_removed[index] = true;
            take_from_whole(&ranking->whole, life);
            free(row->name);
            memmove(row, row + 1, (--ranking->count - at) * sizeof *row);
            ranking->unlimited_count--;
        }
    }
    keep_removed(lives, was_removed);
    free(was_removed);
}

char *idle_sentence(const char *first, size_t count)
{
    if (count == 0)
        return memory_format("%s", "");
    return count == 1 ? memory_format("Left out, as it hardly ran: %.400s.", first)
                      : memory_format("Left out, as they hardly ran: %.400s and %zu more.", first,
                                      count - 1);
}
