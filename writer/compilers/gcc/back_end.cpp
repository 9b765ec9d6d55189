#include "writer/compilers/gcc/back_end.h"

#include "writer/compilers/gcc/names.h"
#include "writer/compilers/gcc/spans.h"

/* Some 300 passes run on each function, and a reader keeps only so many distinct details. So a pass
 * names its function only if that is large; the span around it always does. */
static const int LARGE_BLOCKS = 100;
static const unsigned LARGE_VALUES = 1000;

static bool has_begun;
static tree open_function;
static Name open_name;
static bool is_large;
static bool is_in_pass;
static const opt_pass *open_pass; /* null for gimplify, which is no pass to gcc */

void back_end_end_pass()
{
    if (std::exchange(is_in_pass, false))
        span_end();
    open_pass = nullptr;
}

static void change_function(tree function)
{
    back_end_end_pass();
    if (function == open_function)
        return;
    if (open_function != NULL_TREE)
        span_end();
    open_function = function;
    is_large = false;
    if (function != NULL_TREE)
        span_begin(PASSTRACE_NAME("OptFunction"), open_name.of(function));
}

void back_end_enter_function(tree function)
{
    /* A pass may visit other functions. */
    if (!has_begun || (open_pass != nullptr && open_pass == current_pass))
        return;
    change_function(function);
    if (function != NULL_TREE && cfun != nullptr &&
        (cfun->curr_properties & PROP_gimple_any) == 0 && DECL_SAVED_TREE(function) != NULL_TREE) {
        span_begin(PASSTRACE_NAME("gimplify"));
        is_in_pass = true;
    }
}

static bool has_grown_large()
{
    return (cfun->cfg != nullptr && n_basic_blocks_for_fn(cfun) >= LARGE_BLOCKS) ||
           (cfun->gimple_df != nullptr &&
            vec_safe_length(cfun->gimple_df->ssa_names) >= LARGE_VALUES);
}

void back_end_begin_pass(const opt_pass *pass)
{
    if (!has_begun)
        return;
    change_function(cfun != nullptr ? cfun->decl : NULL_TREE);
    is_large = cfun != nullptr && (is_large || has_grown_large());
    /* A star only says that the pass has no dump file. */
    const char *name = pass->name == nullptr ? "(unnamed)" : pass->name + (*pass->name == '*');
    span_begin(passtrace_intern(name), is_large ? open_name.text() : nullptr);
    is_in_pass = true;
    open_pass = pass;
}

/* A pass over the whole program also works before and after its turn, with no event: it sums up
 * each function, and later changes it. Inlining is done that way. */
static const size_t MAX_WRAPPED = 32;
static struct {
    const opt_pass *pass;
    void (*summarize)();
    unsigned (*transform)(cgraph_node *);
} wrapped[MAX_WRAPPED];

template <size_t index> static void summarize()
{
    back_end_begin_pass(wrapped[index].pass);
    wrapped[index].summarize();
    back_end_end_pass();
}

template <size_t index> static unsigned transform(cgraph_node *node)
{
    back_end_begin_pass(wrapped[index].pass);
    return wrapped[index].transform(node); /* the span takes in the cleaning up that follows */
}

template <size_t index> static void wrap_from(opt_pass *pass)
{
    if constexpr (index < MAX_WRAPPED) {
        if (pass == nullptr || pass->type != IPA_PASS)
            return;
        auto *whole = static_cast<ipa_opt_pass_d *>(pass);
        wrapped[index] = {pass, whole->generate_summary, whole->function_transform};
        if (whole->generate_summary != nullptr)
            whole->generate_summary = summarize<index>;
        if (whole->function_transform != nullptr)
            whole->function_transform = transform<index>;
        wrap_from<index + 1>(pass->next);
    }
}

void back_end_begin()
{
    span_begin(PASSTRACE_NAME("Backend"));
    wrap_from<0>(g->get_passes()->all_regular_ipa_passes);
    has_begun = true;
}
