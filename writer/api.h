/* The public calls as a table, so that a statically linked copy of the library can hand them to
 * the preloaded one. Programs and the preload library are released apart: only append to it. */
#ifndef WRITER_API_H
#define WRITER_API_H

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
};

/* NULL if the preload library records nothing, which leaves the program to record by itself. */
typedef const struct api *preload_api_function(void);
#define PRELOAD_API_SYMBOL "passtrace_preload_api"

/* This copy's own functions, whatever other copy their public names resolve to. */
extern const struct api own_api;

/* The preloaded copy's table if calls should go there, else NULL. From writer/link/. */
const struct api *forward_api(void);

#endif
