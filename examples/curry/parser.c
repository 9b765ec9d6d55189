/* Recursive descent, with precedence climbing for the operators. */
#include "parser.h"

#include <passtrace.h>
#include <string.h>

typedef struct Parser {
    Program *program;
    const char *path;
    const Token *next;
    unsigned nesting;
} Parser;

typedef enum Precedence {
    OR,
    AND,
    COMPARISON,
    CONS,
    SUM,
    PRODUCT,
    PREFIX
} Precedence;

typedef struct Operator {
    const char *text;
    Precedence precedence;
    Opcode opcode;
} Operator;

static const Operator operators[] = {
    {"||", OR, OP_JUMP},           {"&&", AND, OP_JUMP},
    {"=", COMPARISON, OP_EQUAL},   {"<>", COMPARISON, OP_NOT_EQUAL},
    {"<", COMPARISON, OP_LESS},    {"<=", COMPARISON, OP_LESS_EQUAL},
    {">", COMPARISON, OP_GREATER}, {">=", COMPARISON, OP_GREATER_EQUAL},
    {"::", CONS, OP_PACK},         {"+", SUM, OP_ADD},
    {"-", SUM, OP_SUBTRACT},       {"*", PRODUCT, OP_MULTIPLY},
    {"/", PRODUCT, OP_DIVIDE},     {"%", PRODUCT, OP_REMAINDER},
};

static Expr *parse_sequence(Parser *parser);
static Expr *parse_operators(Parser *parser, Precedence lowest);

static Position here(const Parser *parser)
{
    return (Position){parser->path, parser->next->line};
}

static bool is_reserved(const Token *token, const char *text)
{
    return token->kind == TOKEN_RESERVED && strcmp(token->text, text) == 0;
}

static bool take(Parser *parser, const char *text)
{
    if (!is_reserved(parser->next, text))
        return false;
    parser->next++;
    return true;
}

__attribute__((noreturn)) static void fail_expected(const Parser *parser, const char *wanted)
{
    fail_at(here(parser), "expected %s but found %s", wanted, parser->next->text);
}

static void expect(Parser *parser, const char *text)
{
    if (!take(parser, text))
        fail_expected(parser, text);
}

static Symbol *expect_name(Parser *parser)
{
    if (parser->next->kind != TOKEN_NAME)
        fail_expected(parser, "a name");
    return parser->next++->name;
}

static Expr *constant(Parser *parser, ExprKind kind, Position at, int64_t number)
{
    Expr *expr = expr_new(parser->program, kind, at);
    expr->number = number;
    return expr;
}

static void add(Parser *parser, Expr *parent, Expr *child)
{
    expr_add_child(parser->program, parent, child);
}

/* name | _ | () */
static Binder *parse_binder(Parser *parser)
{
    Binder *binder = NEW(&parser->program->arena, Binder);
    if (take(parser, "(")) {
        expect(parser, ")");
        binder->is_unit = true;
    } else if (!take(parser, "_")) {
        binder->name = expect_name(parser);
    }
    return binder;
}

static void add_binder(Parser *parser, Expr *expr)
{
    APPEND(&parser->program->arena, expr->binders, parse_binder(parser));
}

/* binder+ separator sequence */
static Expr *parse_function(Parser *parser, const char *separator)
{
    Expr *function = expr_new(parser->program, EXPR_FUN, here(parser));
    do
        add_binder(parser, function);
    while (parser->next->kind == TOKEN_NAME || is_reserved(parser->next, "_") ||
           is_reserved(parser->next, "("));
    expect(parser, separator);
    add(parser, function, parse_sequence(parser));
    return function;
}

/* rec? binder binder* = sequence */
static Definition parse_binding(Parser *parser)
{
    const Position at = here(parser);
    const bool is_recursive = take(parser, "rec");
    Binder *binder = parse_binder(parser);
    binder->is_recursive = is_recursive;
    Expr *value = take(parser, "=") ? parse_sequence(parser) : parse_function(parser, "=");
    if (is_recursive && value->kind != EXPR_FUN)
        fail_at(at, "let rec must define a function");
    return (Definition){.binder = binder, .value = value};
}

/* binding in sequence | ( binder , binder ... ) = sequence in sequence */
static Expr *parse_let(Parser *parser)
{
    Expr *let = expr_new(parser->program, EXPR_LET, here(parser));
    if (is_reserved(parser->next, "(") && !is_reserved(parser->next + 1, ")")) {
        let->kind = EXPR_UNPACK;
        expect(parser, "(");
        add_binder(parser, let);
        expect(parser, ",");
        do
            add_binder(parser, let);
        while (take(parser, ","));
        expect(parser, ")");
        expect(parser, "=");
        add(parser, let, parse_sequence(parser));
    } else {
        const Definition binding = parse_binding(parser);
        APPEND(&parser->program->arena, let->binders, binding.binder);
        add(parser, let, binding.value);
    }
    expect(parser, "in");
    add(parser, let, parse_sequence(parser));
    return let;
}

static Expr *parse_if(Parser *parser)
{
    Expr *choice = expr_new(parser->program, EXPR_IF, here(parser));
    add(parser, choice, parse_sequence(parser));
    expect(parser, "then");
    add(parser, choice, parse_operators(parser, OR));
    expect(parser, "else");
    add(parser, choice, parse_operators(parser, OR));
    return choice;
}

/* sequence with, then `[] -> sequence` and `binder :: binder -> sequence` in either order */
static Expr *parse_match(Parser *parser)
{
    Expr *match = expr_new(parser->program, EXPR_MATCH, here(parser));
    add(parser, match, parse_sequence(parser));
    expect(parser, "with");
    take(parser, "|");
    Expr *if_empty = NULL;
    Expr *if_cell = NULL;
    do {
        const bool is_empty = take(parser, "[");
        Expr **branch = is_empty ? &if_empty : &if_cell;
        if (*branch != NULL)
            fail_at(here(parser), "match has two cases for %s", is_empty ? "[]" : "head :: tail");
        if (is_empty) {
            expect(parser, "]");
        } else {
            add_binder(parser, match);
            expect(parser, "::");
            add_binder(parser, match);
        }
        expect(parser, "->");
        *branch = parse_sequence(parser);
    } while ((if_empty == NULL || if_cell == NULL) && take(parser, "|"));
    if (if_empty == NULL || if_cell == NULL)
        fail_at(match->at, "match has no case for %s", if_empty == NULL ? "[]" : "head :: tail");
    add(parser, match, if_cell);
    add(parser, match, if_empty);
    return match;
}

static Expr *parse_elements(Parser *parser, ExprKind kind, Position at, const char *closer)
{
    Expr *expr = expr_new(parser->program, kind, at);
    if (take(parser, closer))
        return expr;
    do
        add(parser, expr, parse_sequence(parser));
    while (take(parser, ","));
    expect(parser, closer);
    return kind == EXPR_TUPLE && expr->children.count == 1 ? expr->children.items[0] : expr;
}

/* NULL if the next token starts none. */
static Expr *parse_atom(Parser *parser)
{
    const Position at = here(parser);
    if (parser->next->kind == TOKEN_INTEGER)
        return constant(parser, EXPR_INTEGER, at, parser->next++->number);
    if (parser->next->kind == TOKEN_STRING)
        return constant(parser, EXPR_STRING, at, parser->next++->number);
    if (take(parser, "true"))
        return constant(parser, EXPR_BOOLEAN, at, true);
    if (take(parser, "false"))
        return constant(parser, EXPR_BOOLEAN, at, false);
    if (take(parser, "("))
        return parse_elements(parser, EXPR_TUPLE, at, ")");
    if (take(parser, "["))
        return parse_elements(parser, EXPR_LIST, at, "]");
    if (parser->next->kind != TOKEN_NAME)
        return NULL;
    Expr *variable = expr_new(parser->program, EXPR_VARIABLE, at);
    variable->name = expect_name(parser);
    return variable;
}

static Expr *parse_application(Parser *parser)
{
    Expr *function = parse_atom(parser);
    if (function == NULL)
        fail_expected(parser, "an expression");
    Expr *argument = parse_atom(parser);
    if (argument == NULL)
        return function;
    Expr *application = expr_new(parser->program, EXPR_APPLY, function->at);
    add(parser, application, function);
    for (; argument != NULL; argument = parse_atom(parser))
        add(parser, application, argument);
    return application;
}

static Expr *parse_operand(Parser *parser)
{
    const Position at = here(parser);
    if (take(parser, "let"))
        return parse_let(parser);
    if (take(parser, "fun"))
        return parse_function(parser, "->");
    if (take(parser, "if"))
        return parse_if(parser);
    if (take(parser, "match"))
        return parse_match(parser);
    if (!take(parser, "-"))
        return parse_application(parser);
    Expr *negation = expr_new(parser->program, EXPR_OPERATOR, at);
    negation->opcode = OP_SUBTRACT;
    add(parser, negation, constant(parser, EXPR_INTEGER, at, 0));
    add(parser, negation, parse_operators(parser, PREFIX));
    return negation;
}

static const Operator *take_operator(Parser *parser, Precedence lowest)
{
    for (size_t i = 0; i < sizeof operators / sizeof operators[0]; i++) {
        if (operators[i].precedence >= lowest && take(parser, operators[i].text))
            return &operators[i];
    }
    return NULL;
}

static Expr *parse_right_side(Parser *parser, Expr *left, const Operator *infix)
{
    const Position at = {parser->path, parser->next[-1].line};
    const Precedence precedence = infix->precedence;
    const bool groups_right = precedence == OR || precedence == AND || precedence == CONS;
    Expr *right = parse_operators(parser, groups_right ? precedence : precedence + 1);
    Expr *expr = expr_new(parser->program, precedence == CONS ? EXPR_CONS : EXPR_OPERATOR, at);
    expr->opcode = infix->opcode;
    add(parser, expr, left);
    if (precedence == OR || precedence == AND) {
        /* `a || b` is `if a then true else b`, and `a && b` is `if a then b else false`. */
        Expr *decided = constant(parser, EXPR_BOOLEAN, at, precedence == OR);
        expr->kind = EXPR_IF;
        add(parser, expr, precedence == OR ? decided : right);
        add(parser, expr, precedence == OR ? right : decided);
    } else {
        add(parser, expr, right);
    }
    return expr;
}

/* Every cycle of calls in the parser goes through here, so this one check bounds them all. */
static Expr *parse_operators(Parser *parser, Precedence lowest)
{
    if (++parser->nesting > MAX_NESTING)
        fail_too_deep(here(parser));
    Expr *expr = parse_operand(parser);
    for (const Operator *infix = take_operator(parser, lowest); infix != NULL;
         infix = take_operator(parser, lowest))
        expr = parse_right_side(parser, expr, infix);
    parser->nesting--;
    return expr;
}

static Expr *parse_sequence(Parser *parser)
{
    Expr *first = parse_operators(parser, OR);
    if (!is_reserved(parser->next, ";"))
        return first;
    Expr *sequence = expr_new(parser->program, EXPR_SEQUENCE, first->at);
    add(parser, sequence, first);
    while (take(parser, ";"))
        add(parser, sequence, parse_operators(parser, OR));
    return sequence;
}

Module parse(Program *program, const char *path, const Token *tokens)
{
    passtrace_pass_begin_detail(PASSTRACE_NAME("parse"), PASSTRACE_ACCUMULATE, path);
    Parser parser = {.program = program, .path = path, .next = tokens};
    Module module = {0};
    while (take(&parser, "import")) {
        Import import = {.at = here(&parser)};
        import.name = expect_name(&parser)->text;
        APPEND(&program->arena, module.imports, import);
    }
    while (parser.next->kind != TOKEN_END) {
        expect(&parser, "let");
        APPEND(&program->arena, module.definitions, parse_binding(&parser));
    }
    passtrace_pass_end();
    return module;
}
