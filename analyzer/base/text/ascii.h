/* libiberty's ISDIGIT and the like, which no locale changes. Systems differ in where it lies. */
#ifndef ANALYZER_BASE_TEXT_ASCII_H
#define ANALYZER_BASE_TEXT_ASCII_H

#if __has_include(<libiberty/safe-ctype.h>)
#include <libiberty/safe-ctype.h>
#else
#include <safe-ctype.h>
#endif

#endif
