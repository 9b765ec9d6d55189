/* Headers, parsed functions and instantiations, under the names that clang gives them. */
#ifndef WRITER_COMPILERS_GCC_FRONT_END_H
#define WRITER_COMPILERS_GCC_FRONT_END_H

#include "writer/compilers/gcc/gcc.h"

/* Runs gcc's `parse` as the span Frontend. */
void front_end_run(void (*parse)());

/* These do nothing outside it. */
void front_end_enter_function(tree function);
void front_end_finish(tree function_or_class);

#endif
