/* The optimizer's passes, inside an OptFunction span where they work on one function. */
#ifndef WRITER_COMPILERS_GCC_BACK_END_H
#define WRITER_COMPILERS_GCC_BACK_END_H

#include "writer/compilers/gcc/gcc.h"

/* Begins the span Backend. The others do nothing before it. */
void back_end_begin();

void back_end_enter_function(tree function);
void back_end_begin_pass(const opt_pass *pass);
void back_end_end_pass();

#endif
