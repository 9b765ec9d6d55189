/* Folded stacks: a line per stack, its frames between semicolons, then a space and a number. */
#include "analyzer/export/stack_tree.h"

#include <string.h>

/* The format has no quoting. Readers trim a line, skip one that starts with #, and take a number
 * at the end of the last frame for the first of two counts. */
static bool would_be_syntax(const char *name, const char *at)
{
    if (*at == ' ')
        return at == name || at[1 + strspn(at + 1, "0123456789.")] == '\0';
    return *at == ';' || (*at == '#' && at == name);
}

static void put_frame(FILE *out, const char *name)
{
    for (const char *at = name; *at != '\0'; at++)
        if (would_be_syntax(name, at))
            fprintf(out, "\\x%02x", (unsigned)*at);
        else
            putc_unlocked(*at, out);
}

static void put_stack(FILE *out, const struct stack_tree *tree, const struct stack_node *node)
{
    uint32_t frames[STACK_TREE_MAX_DEPTH];
    for (size_t left = stack_tree_frames(tree, node, frames); left-- > 0;) {
        put_frame(out, intern_text(&tree->texts, tree->frames.items[frames[left] - 1].name));
        putc_unlocked(left > 0 ? ';' : ' ', out);
    }
    put_integer(out, node->values[tree->chosen]);
    putc_unlocked('\n', out);
}

static void folded_write(struct export_job *job, FILE *out)
{
    struct stack_tree tree;
    const bool loaded = stack_tree_load(&tree, job);
    bool has_shrunk = false;
    for (size_t index = 0; loaded && index < tree.nodes.count && job_goes_on(job); index++) {
        const struct stack_node *node = &tree.nodes.items[index];
        has_shrunk |= node->values[tree.chosen] < 0;
        if (node->values[tree.chosen] > 0)
            put_stack(out, &tree, node);
    }
    if (has_shrunk)
        job_warn(job, "stacks that shrank are left out, since a flame graph has no negative "
                      "widths; pprof keeps them");
    stack_tree_free(&tree);
}

const struct export_format folded_export = {.write = folded_write, .has_stacks = true};
