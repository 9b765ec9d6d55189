/* gcc's own headers, in the order that they need. One plugin serves cc1, cc1plus and lto1, so what
 * only some of them define is weak. */
#ifndef WRITER_COMPILERS_GCC_GCC_H
#define WRITER_COMPILERS_GCC_GCC_H

/* Before gcc's headers, which forbid some of the names that these use. */
#include <malloc.h>
#include <passtrace.h>
#include <utility>

// clang-format off
#include <gcc-plugin.h>
#include <tree.h>
#include <cp/cp-tree.h>
#include <c-family/c-pragma.h>
#include <context.h>
#include <diagnostic.h>
#include <function.h>
#include <basic-block.h>
#include <gimple.h>
#include <gimple-ssa.h>
#include <langhooks.h>
#include <target.h>
#include <tree-pass.h>
#include <pass_manager.h>
// clang-format on

extern __attribute__((weak)) cpp_reader *parse_in;
extern __attribute__((weak)) int at_eof;
__attribute__((weak)) tinst_level *current_instantiation();

inline bool is_cxx()
{
    return current_instantiation != nullptr;
}

#endif
