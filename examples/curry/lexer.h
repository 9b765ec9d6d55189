#ifndef CURRY_LEXER_H
#define CURRY_LEXER_H

#include "program.h"

typedef enum TokenKind {
    TOKEN_NAME,
    TOKEN_INTEGER,
    TOKEN_STRING,
    TOKEN_RESERVED, /* a keyword or punctuation */
    TOKEN_END,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    uint32_t line;
    const char *text; /* as messages show it */
    union {
        Symbol *name;
        int64_t number; /* an integer, or an index into Program.strings */
    };
} Token;

/* `source` has a NUL after its `length` bytes. The last token is TOKEN_END. */
const Token *lex(Program *program, const char *path, const char *source, size_t length);

#endif
