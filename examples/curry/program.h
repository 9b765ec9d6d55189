/* A program as it goes through the passes, each of which fills in more of it. */
#ifndef CURRY_PROGRAM_H
#define CURRY_PROGRAM_H

#include "arena.h"
#include "bytecode.h"
#include "failure.h"
#include "symbol.h"

#include <stdbool.h>

typedef struct Function Function;

typedef enum Storage {
    IN_SLOT,
    IN_CLOSURE,
    IN_GLOBAL
} Storage;

typedef struct Location {
    Storage storage;
    int64_t index;
} Location;

/* The place where a name is introduced. */
typedef struct Binder {
    Symbol *name; /* NULL for _ and () */
    bool is_unit;
    bool is_recursive;
    const struct Builtin *builtin;

    /* Type inference. */
    struct Type *type;
    bool is_polymorphic;
    struct Binder *shadowed;

    /* Closure conversion. */
    const Function *known;  /* the function that it is bound to, if the source says */
    const Function *holder; /* the function in which `location` holds */
    Location location;
} Binder;

typedef enum ExprKind {
    EXPR_INTEGER,  /* number */
    EXPR_BOOLEAN,  /* number */
    EXPR_STRING,   /* number: an index into Program.strings */
    EXPR_VARIABLE, /* name */
    EXPR_OPERATOR, /* opcode; children: left, right */
    EXPR_TUPLE,    /* children: the parts, none for () */
    EXPR_LIST,     /* children: the elements */
    EXPR_CONS,     /* children: head, tail */
    EXPR_SEQUENCE, /* children: the steps */
    EXPR_IF,       /* children: condition, then, else */
    EXPR_MATCH,    /* binders: head, tail; children: list, case for a cell, case for [] */
    EXPR_LET,      /* binders: one; children: value, body */
    EXPR_UNPACK,   /* binders: the tuple's parts; children: tuple, body */
    EXPR_FUN,      /* binders: the parameters; children: body */
    EXPR_APPLY,    /* children: function, arguments */
    EXPR_BUILTIN,  /* number: an index into builtins; children: argument */
} ExprKind;

typedef struct Expr {
    ExprKind kind;
    Opcode opcode;
    Position at;
    unsigned height;
    int64_t number;
    Symbol *name;
    LIST(Binder *) binders;
    LIST(struct Expr *) children;

    /* Type inference. */
    Binder *binder; /* of a variable */

    /* Closure conversion. */
    Location location;        /* of a variable, or of the first binder */
    const Function *function; /* that a `fun` makes, or that an application calls directly */
} Expr;

struct Function {
    size_t index; /* in Program.functions */
    const char *name;
    const Expr *body;
    size_t arity;
    size_t local_count;
    LIST(Location) captures; /* where the enclosing function has each captured variable */

    /* Code generation. */
    Arena code_arena;
    LIST(Instruction) code;
    size_t max_operands;
};

/* A top-level `let`. */
typedef struct Definition {
    Binder *binder;
    Expr *value;
    const Function *initializer; /* takes no arguments and returns the value */
} Definition;

typedef struct Program {
    Arena arena;
    passtrace_heap code_heap; /* of every function's code_arena */
    SymbolTable symbols;
    LIST(const char *) strings;
    LIST(Definition) definitions;
    LIST(Function *) functions;
} Program;

/* The passes, in order. Each reports an error through fail_at. */
void load_program(Program *program, const char *path);
void infer_types(Program *program, bool print_types);
void convert_closures(Program *program);
void generate_code(Program *program);

/* Bounds the recursion of every pass over expressions. */
enum {
    MAX_NESTING = 1000
};

Expr *expr_new(Program *program, ExprKind kind, Position at);
void expr_add_child(Program *program, Expr *parent, Expr *child);
__attribute__((noreturn)) void fail_too_deep(Position at);
const char *binder_label(const Binder *binder);
Program program_create(void);
void program_release(Program *program);

#endif
