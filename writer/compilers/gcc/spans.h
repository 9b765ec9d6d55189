/* Spans that are charged with what gcc's collector hands out while they are open. */
#ifndef WRITER_COMPILERS_GCC_SPANS_H
#define WRITER_COMPILERS_GCC_SPANS_H

#include "writer/compilers/gcc/gcc.h"

void spans_start();
void span_begin(passtrace_name name, const char *detail = nullptr);
void span_end();

/* Ends every span begun since passtrace_depth() was `depth`. */
void spans_unwind(unsigned depth);

void collection_begin();
void collection_end();

#endif
