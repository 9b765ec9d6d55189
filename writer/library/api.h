/* The public calls as a table, so that a statically linked copy of the library can hand them to
 * the preloaded one. Programs and the preload library are released apart: only append to it. */
#ifndef WRITER_LIBRARY_API_H
#define WRITER_LIBRARY_API_H

#include "writer/passtrace.h"

struct api {
    size_t size;
    int (*start)(const passtrace_options *options);
    int (*flush)(void);
    int (*stop)(void);
    passtrace_name (*intern)(const char *text);
    void (*thread_name)(const char *name);
    void (*begin)(passtrace_name name);
    void (*begin_detail)(passtrace_name name, const char *detail);
    void (*end)(void);
    void (*mark)(passtrace_name name);
    unsigned (*depth)(void);
    void (*alloc)(const void *address, size_t size);
    void (*free)(const void *address);
    int (*snapshot)(const char *file);
    int (*label)(const char *key, const char *value);
    void (*unwind)(unsigned depth);
    void (*pass_begin)(passtrace_name name, unsigned flags, const char *detail);
    void (*pass_end)(void);
    void (*profile_print)(FILE *out, unsigned columns);
    void (*profile_reset)(void);
    void (*profile_stream)(FILE *out);
    void (*profile_time)(int time);
    void (*profile_probe)(passtrace_probe *probe, void *context);
    void (*profile_hook)(const char *passes, passtrace_hook *hook, void *context);
    passtrace_task (*task_create)(const char *purpose);
    void (*task_begin)(passtrace_task task);
    void (*task_end)(void);
    void (*gc_begin)(passtrace_name pool, const char *cause, unsigned flags);
    void (*gc_end)(void);
    void (*gc_report)(passtrace_name pool, const char *cause, unsigned flags, int64_t start,
                      int64_t end);
    void (*count)(passtrace_name name, int64_t delta);
    void (*peak)(passtrace_name name, int64_t value);
    void (*level)(passtrace_name name, int64_t value);
    int64_t (*counter_value)(passtrace_name name);
    void (*counters_reset)(void);
    passtrace_heap (*heap_create)(const char *name, unsigned flags);
    void (*heap_alloc)(passtrace_heap heap, const void *address, size_t size);
    void (*heap_free)(passtrace_heap heap, const void *address);
    void (*heap_alloc_bulk)(passtrace_heap heap, size_t bytes, size_t objects);
    void (*heap_free_bulk)(passtrace_heap heap, size_t bytes);
    void (*heap_release)(passtrace_heap heap);
    void (*heap_sample_alloc)(passtrace_heap heap, const passtrace_sample *sample);
    void (*heap_sample_free)(passtrace_heap heap, const void *address);
    void (*arg_int)(passtrace_name key, int64_t value);
    void (*arg_real)(passtrace_name key, double value);
    void (*arg_text)(passtrace_name key, const char *value);
    void (*async_begin)(passtrace_name name, uint64_t id);
    void (*async_end)(uint64_t id);
    void (*link)(uint64_t id);
    void (*fiber_switch)(uint64_t fiber);
    void (*trigger)(passtrace_name reason);
    void (*catch_crashes)(void);
};

/* NULL if the preload library records nothing, which leaves the program to record by itself. */
typedef const struct api *preload_api_function(void);
#define PRELOAD_API_SYMBOL "passtrace_preload_api"

/* This copy's own functions, whatever other copy their public names resolve to. */
extern const struct api own_api;

/* The preloaded copy's table if calls should go there, else NULL. From writer/link/. */
const struct api *forward_api(void);

static inline const struct api *api(void)
{
    const struct api *forward = forward_api();
    return forward != NULL ? forward : &own_api;
}

#endif
