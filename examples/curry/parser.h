#ifndef CURRY_PARSER_H
#define CURRY_PARSER_H

#include "lexer.h"

typedef struct Import {
    const char *name;
    Position at;
} Import;

/* One source file. */
typedef struct Module {
    LIST(Import) imports;
    LIST(Definition) definitions;
} Module;

Module parse(Program *program, const char *path, const Token *tokens);

#endif
