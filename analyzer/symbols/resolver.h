/* Turns addresses in modules into functions, files and lines. Every text that it hands out may hold
 * any bytes, and stays valid until resolver_free(). */
#ifndef ANALYZER_SYMBOLS_RESOLVER_H
#define ANALYZER_SYMBOLS_RESOLVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct resolver_options {
    /* Directories, with colons between them, that hold binaries and debug files; may be NULL. */
    const char *search_path;
    /* Whether to ask the servers in DEBUGINFOD_URLS for what is not found here. */
    bool debuginfod;
};

struct source_frame {
    const char *function; /* readable; "libz.so.1+0x1a2b" where no symbol covers the address */
    const char *symbol;   /* as the linker knows it; NULL where no symbol covers the address */
    const char *file;     /* NULL if unknown */
    uint32_t line;        /* 0 if unknown */
    bool inlined;         /* into the next frame */
};

struct source_frames {
    const struct source_frame *items; /* innermost first; the array lasts until the next look-up */
    size_t count;                     /* at least 1 */
};

struct resolver;
struct resolver_module;

struct resolver *resolver_new(struct resolver_options options);
void resolver_free(struct resolver *resolver);

/* Never NULL, and the same for the same arguments. `build_id` is lower-case hex; with NULL or "",
 * any file of that name is trusted. No file is opened until something is asked of the module. */
struct resolver_module *resolver_module(struct resolver *resolver, const char *path,
                                        const char *build_id);

/* One line that says why the module's binary is not used: it is missing, or its build id differs.
 * NULL if it is used. */
const char *resolver_problem(struct resolver_module *module);

/* One line that says which debug information could not be read for the look-ups so far, and why.
 * NULL if all could, or if there is none. */
const char *resolver_debug_problem(struct resolver_module *module);

/* Whether the binary holds OCaml's native runtime. */
bool resolver_is_ocaml(struct resolver_module *module);

/* The frames of the call that returns to `offset`, an address in the module's file. */
struct source_frames resolver_call_frames(struct resolver_module *module, uint64_t offset);

/* The frames of the instruction at `offset`, such as a function's first. */
struct source_frames resolver_frames(struct resolver_module *module, uint64_t offset);

enum early_opening {
    EARLY_OPEN,
    EARLY_NOT_YET, /* its file is too new */
    EARLY_NEVER,   /* missing, too large, or one too many */
};

/* For look-ups while the files may still be rebuilt, whose work later ones are then spared. It
 * reads a copy, and keeps no hold on the file. Nothing else may be asked of a module that is not
 * open. */
enum early_opening resolver_open_early(struct resolver_module *module);

/* Forgets each of those whose file has since changed, or has been outdone by a debug file. From
 * then on the answers are those of a new resolver. */
void resolver_confirm_early(struct resolver *resolver);

#endif
