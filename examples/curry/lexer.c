#include "lexer.h"

#include "value.h"

#include <ctype.h>
#include <passtrace.h>
#include <stdlib.h>
#include <string.h>

typedef struct Lexer {
    Program *program;
    Position at;
    const char *next;
} Lexer;

static const char *const keywords[] = {"_",   "else",  "false", "fun",  "if",   "import", "in",
                                       "let", "match", "rec",   "then", "true", "with",   NULL};

/* Longer ones first. */
static const char *const punctuation[] = {"->", "::", "<=", ">=", "<>", "&&", "||", "(",
                                          ")",  "[",  "]",  ",",  ";",  "|",  "=",  "<",
                                          ">",  "+",  "-",  "*",  "/",  "%",  NULL};

static void skip_blanks_and_comments(Lexer *lexer)
{
    while (isspace((unsigned char)*lexer->next) || *lexer->next == '#') {
        if (*lexer->next == '\n')
            lexer->at.line++;
        lexer->next += *lexer->next == '#' ? strcspn(lexer->next, "\n") : 1;
    }
}

static Symbol *take_word(Lexer *lexer)
{
    const char *start = lexer->next;
    while (isalnum((unsigned char)*lexer->next) || *lexer->next == '_' || *lexer->next == '\'')
        lexer->next++;
    Program *program = lexer->program;
    return symbol_intern(&program->symbols, &program->arena, start, (size_t)(lexer->next - start));
}

static Token lex_name(Lexer *lexer)
{
    Symbol *name = take_word(lexer);
    for (const char *const *keyword = keywords; *keyword != NULL; keyword++) {
        if (strcmp(name->text, *keyword) == 0)
            return (Token){.kind = TOKEN_RESERVED, .text = *keyword};
    }
    return (Token){.kind = TOKEN_NAME, .text = name->text, .name = name};
}

static Token lex_integer(Lexer *lexer)
{
    const char *text = take_word(lexer)->text;
    char *end = NULL;
    const int64_t number = strtoll(text, &end, 10);
    if (*end != '\0')
        fail_at(lexer->at, "malformed integer %s", text);
    if (number > MAX_INTEGER)
        fail_at(lexer->at, "integer %s does not fit in 63 bits", text);
    return (Token){.kind = TOKEN_INTEGER, .text = text, .number = number};
}

static char take_string_character(Lexer *lexer)
{
    const char character = *lexer->next++;
    if (character == '\n' || character == '\0')
        fail_at(lexer->at, "string has no closing quote");
    if (character != '\\')
        return character;
    const char escaped = *lexer->next++;
    if (escaped == 'n')
        return '\n';
    if (escaped != '\\' && escaped != '"')
        fail_at(lexer->at, "unknown escape in string; use \\n, \\\\ or \\\"");
    return escaped;
}

static Token lex_string(Lexer *lexer)
{
    Program *program = lexer->program;
    LIST(char) text = {0};
    lexer->next++;
    while (*lexer->next != '"')
        APPEND(&program->arena, text, take_string_character(lexer));
    lexer->next++;
    APPEND(&program->arena, text, '\0');
    const int64_t index = (int64_t)program->strings.count;
    APPEND(&program->arena, program->strings, text.items);
    return (Token){.kind = TOKEN_STRING, .text = "a string", .number = index};
}

static Token lex_token(Lexer *lexer)
{
    const unsigned char first = (unsigned char)*lexer->next;
    if (isalpha(first) || first == '_')
        return lex_name(lexer);
    if (isdigit(first))
        return lex_integer(lexer);
    if (first == '"')
        return lex_string(lexer);
    for (const char *const *text = punctuation; *text != NULL; text++) {
        if (strncmp(lexer->next, *text, strlen(*text)) == 0) {
            lexer->next += strlen(*text);
            return (Token){.kind = TOKEN_RESERVED, .text = *text};
        }
    }
    if (isprint(first))
        fail_at(lexer->at, "unexpected character '%c'", first);
    fail_at(lexer->at, "unexpected byte 0x%02x; outside strings and comments, use ASCII", first);
}

const Token *lex(Program *program, const char *path, const char *source, size_t length)
{
    passtrace_pass_begin_detail(PASSTRACE_NAME("lex"), PASSTRACE_ACCUMULATE, path);
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    Lexer lexer = {.program = program, .at = {path, 1}, .next = source};
    if (strncmp(source, byte_order_mark, strlen(byte_order_mark)) == 0)
        lexer.next += strlen(byte_order_mark);

    LIST(Token) tokens = {0};
    Token end = {.kind = TOKEN_END, .line = 1, .text = "the end of the file"};
    skip_blanks_and_comments(&lexer);
    while (lexer.next < source + length) {
        Token token = lex_token(&lexer);
        token.line = end.line = lexer.at.line;
        APPEND(&program->arena, tokens, token);
        skip_blanks_and_comments(&lexer);
    }
    APPEND(&program->arena, tokens, end);
    passtrace_pass_end();
    return tokens.items;
}
