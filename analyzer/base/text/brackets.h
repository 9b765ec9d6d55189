/* The brackets in names of C++ and Rust, as compilers and demanglers print them. A '<' or a '>' may
 * also be an operator's name, a comparison, a shift, an arrow, or part of a literal. */
#ifndef ANALYZER_BASE_TEXT_BRACKETS_H
#define ANALYZER_BASE_TEXT_BRACKETS_H

#include <stddef.h>

/* The size of the word, "operator<<", literal or arrow at `at`; else 1. Not for the text's end. */
size_t name_token_size(const char *at);

/* The size of the bracket at `at`, one of "<([{", with all up to its partner; 0 if it has none. */
size_t brackets_size(const char *at);

/* The name with "<$>" for each outermost list of template arguments, to be freed; NULL if it has
 * none. The time is linear in the name's length. */
char *without_arguments(const char *name);

#endif
