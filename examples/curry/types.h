/* Types, unification and let-polymorphism by levels. */
#ifndef CURRY_TYPES_H
#define CURRY_TYPES_H

#include "arena.h"
#include "failure.h"

#include <stdbool.h>

typedef enum TypeKind {
    TYPE_VARIABLE,
    TYPE_INT,
    TYPE_BOOL,
    TYPE_STRING,
    TYPE_TUPLE,    /* parts: any number, none for unit */
    TYPE_LIST,     /* parts: element */
    TYPE_FUNCTION, /* parts: parameter, result */
} TypeKind;

typedef struct Type {
    TypeKind kind;
    unsigned level;    /* of a variable: how many `let`s enclose its oldest use */
    struct Type *link; /* of a variable: what it was unified with */
    struct Type *copy; /* of a generic variable: its stand-in in instantiation `copied_in` */
    uint64_t copied_in;
    size_t part_count;
    struct Type *parts[];
} Type;

typedef struct Typer {
    Arena *arena;
    Position at; /* what an error is blamed on */
    unsigned level;
    uint64_t instantiations;
    size_t steps; /* spent on the current definition */
} Typer;

/* The caller fills in the parts. */
Type *type_new(Typer *typer, TypeKind kind, size_t part_count);

/* Follows the links of solved variables. */
Type *type_resolve(Type *type);

/* Makes the two types equal, or fails. */
void type_require(Typer *typer, Type *found, Type *expected);

/* Makes generic each variable that only the `let` just left can see; false if there is none. */
bool type_generalize(Typer *typer, Type *type);
Type *type_instantiate(Typer *typer, Type *type);

enum {
    MAX_TYPE_TEXT = 200
};

/* Types that go through one printer share their variables' names. */
typedef struct TypePrinter {
    Arena *arena;
    LIST(const Type *) variables;
    char *text;
    size_t length;
} TypePrinter;

/* Cut short with "..." past MAX_TYPE_TEXT bytes. */
const char *type_text(TypePrinter *printer, Type *type);

#endif
