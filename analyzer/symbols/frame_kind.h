/* Which frames to look past when an allocation is charged to a function. Both go by a frame's
 * readable name, so they work on saved names and on the frames that a runtime names itself. */
#ifndef ANALYZER_SYMBOLS_FRAME_KIND_H
#define ANALYZER_SYMBOLS_FRAME_KIND_H

#include <stdbool.h>

/* malloc and its kin, operator new, std::allocator, Rust's shims, alloc::alloc and raw_vec. */
bool frame_is_allocator(const char *function);

/* libc, libstdc++ and std::, Rust's core, alloc and std, OCaml's Stdlib and runtime. The module's
 * path and the source file may be NULL. */
bool frame_is_standard(const char *function, const char *module_path, const char *file);

#endif
