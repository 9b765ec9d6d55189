/* The names of the code in traces: those saved beside them, and else the binaries' own. Each place
 * in a module is resolved once. */
#ifndef ANALYZER_SYMBOLS_SYMBOLS_H
#define ANALYZER_SYMBOLS_SYMBOLS_H

#include "analyzer/base/intern.h"
#include "analyzer/symbols/demangle/cache.h"
#include "analyzer/symbols/resolver.h"
#include "format/read/reader.h"

enum code_point {
    POINT_CALL,  /* a return address */
    POINT_ENTRY, /* a function's first instruction */
    POINT_KINDS,
};

struct named_point {
    enum code_point kind;
    uint64_t offset;
    size_t first; /* in the module's `frames` */
    size_t count;
    bool is_guess; /* made without the binary, and so not worth saving */
};

struct named_module {
    const char *path;
    const char *build_id; /* lower-case hex; empty if it has none */
    uint32_t edition;     /* without a build id, tells apart those of different directories */
    struct resolver_module *binary; /* NULL until a name is missing */
    bool is_ocaml;
    const char *debug_problem; /* resolver_debug_problem() when its names were made */
    ARRAY(struct named_point) points;
    ARRAY(struct source_frame) frames;
    struct map points_by_offset[POINT_KINDS]; /* to the index plus one */
};

/* Zeroed but for its first two fields, it is empty. */
struct symbols {
    struct resolver_options options;
    bool will_save; /* and so follows no link to saved names, which another user may have planted */
    struct resolver *resolver;
    struct intern_table texts;
    struct intern_table directories;
    uint32_t directory; /* the current one */
    struct intern_table module_keys;
    ARRAY(struct named_module *) modules;
    struct demangle_cache demangled;
    struct demangle_cache functions; /* of sampled profiles */
};

void symbols_free(struct symbols *symbols);

/* The directory whose saved names are a trace's; to be freed. */
char *symbols_directory_of(const char *trace_path);

/* A copy that lasts until symbols_free(). */
const char *symbols_text(struct symbols *symbols, const char *text);

struct named_module *symbols_module(struct symbols *symbols, const char *path,
                                    const char *build_id);

/* NULL unless symbols_module() has made it. */
struct named_module *symbols_known_module(struct symbols *symbols, const char *path,
                                          const char *build_id);

/* NULL if the trace lacks the module. */
struct named_module *symbols_traced_module(struct symbols *symbols,
                                           const struct trace_process *process, uint32_t id);

struct code_place {
    struct named_module *module;
    enum code_point kind;
    uint64_t offset;
};

typedef void place_visit(void *context, struct code_place place);

/* Shows each place in a module that the trace's stacks or traced functions refer to. */
void symbols_visit_places(struct symbols *symbols, struct trace_reader *reader, place_visit *visit,
                          void *context);

/* Gives a point the frames from `first` on, unless it has better ones. */
void symbols_add_point(struct named_module *module, struct named_point point);

/* Asks the binary again about the places that lacked debug information, and takes what it now
 * knows. */
void symbols_improve(struct symbols *symbols, struct named_module *module);

/* Valid until the next look-up. Sets `*problem` if the names are guesses, and else leaves it. */
struct source_frames symbols_find(struct symbols *symbols, struct named_module *module,
                                  enum code_point kind, uint64_t offset, const char **problem);

#endif
