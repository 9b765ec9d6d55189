/* The plugin's entry, and gcc's events. The preload library loads it and calls the entry before
 * main. gcc's own loader is not used, since gcc lists those plugins in -v and -fverbose-asm. */
#include "writer/compilers/gcc/back_end.h"
#include "writer/compilers/gcc/front_end.h"
#include "writer/compilers/gcc/spans.h"

#include <bversion.h>

static const char plugin_name[] = "passtrace";
static unsigned outer_depth;

static decltype(lang_hooks.parse_file) next_parse_file;
static decltype(targetm.set_current_function) next_set_function;

static void on_parse_file()
{
    /* lto1 does all its work in this hook. */
    if (in_lto_p) {
        back_end_begin();
        next_parse_file();
        return;
    }
    front_end_run(next_parse_file);
    if (!flag_syntax_only)
        back_end_begin();
}

static void on_set_function(tree function)
{
    next_set_function(function);
    front_end_enter_function(function);
    back_end_enter_function(function);
}

#if BUILDING_GCC_MAJOR < 14
static decltype(global_dc->internal_error) next_internal_error;

/* If it found our callbacks, a crashing gcc would ask the user not to report the bug. */
static void on_internal_error(diagnostic_context *context, const char *format, va_list *arguments)
{
    for (int event = 0; event < PLUGIN_EVENT_FIRST_DYNAMIC; event++)
        unregister_callback(plugin_name, event);
    if (next_internal_error != nullptr)
        next_internal_error(context, format, arguments);
}
#endif

/* Not with -E, which therefore has no spans but the outermost. */
static void on_start_unit(void *, void *)
{
    next_parse_file = std::exchange(lang_hooks.parse_file, on_parse_file);
    next_set_function = std::exchange(targetm.set_current_function, on_set_function);
#if BUILDING_GCC_MAJOR < 14
    next_internal_error = std::exchange(global_dc->internal_error, on_internal_error);
#endif
}

static void on(plugin_event event, plugin_callback_func callback)
{
    register_callback(plugin_name, event, callback, nullptr);
}

extern "C" __attribute__((visibility("default"))) void passtrace_gcc_start()
{
    spans_start();
    outer_depth = passtrace_depth();
    span_begin(PASSTRACE_NAME("ExecuteCompiler"));
    on(PLUGIN_START_UNIT, on_start_unit);
    on(PLUGIN_FINISH_PARSE_FUNCTION,
       [](void *function, void *) { front_end_finish(static_cast<tree>(function)); });
    on(PLUGIN_PASS_EXECUTION,
       [](void *pass, void *) { back_end_begin_pass(static_cast<opt_pass *>(pass)); });
    /* No event ends a pass, but this one comes before the next, even if that is then skipped. */
    on(PLUGIN_OVERRIDE_GATE, [](void *, void *) { back_end_end_pass(); });
    on(PLUGIN_ALL_IPA_PASSES_END, [](void *, void *) { back_end_end_pass(); });
    on(PLUGIN_GGC_START, [](void *, void *) { collection_begin(); });
    on(PLUGIN_GGC_END, [](void *, void *) { collection_end(); });
    on(PLUGIN_FINISH, [](void *, void *) { spans_unwind(outer_depth); });
    flag_plugin_added = true;
}
