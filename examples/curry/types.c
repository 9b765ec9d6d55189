#include "types.h"

#include <limits.h>

/* A few lines of source can have a type of exponential size, so the work has a limit. */
enum {
    MAX_TYPE_DEPTH = 4000,
    MAX_STEPS = 4000000
};

static const unsigned generic_level = UINT_MAX;

typedef enum Outcome {
    UNIFIED,
    MISMATCH,
    CIRCULAR
} Outcome;

Type *type_new(Typer *typer, TypeKind kind, size_t part_count)
{
    Type *type = arena_allocate(typer->arena, sizeof(Type) + part_count * sizeof(Type *));
    type->kind = kind;
    type->level = typer->level;
    type->part_count = part_count;
    return type;
}

Type *type_resolve(Type *type)
{
    Type *end = type;
    while (end->link != NULL)
        end = end->link;
    while (type->link != NULL) {
        Type *next = type->link;
        type->link = end;
        type = next;
    }
    return end;
}

static Type *visit(Typer *typer, Type *type, unsigned depth)
{
    if (depth > MAX_TYPE_DEPTH)
        fail_at(typer->at, "type is nested more than %d deep", MAX_TYPE_DEPTH);
    if (++typer->steps > MAX_STEPS)
        fail_at(typer->at, "type is too large: inference takes more than %d steps", MAX_STEPS);
    return type_resolve(type);
}

/* Also lowers the levels in `type`, which becomes visible wherever `variable` is. */
static bool occurs(Typer *typer, const Type *variable, Type *type, unsigned depth)
{
    type = visit(typer, type, depth);
    if (type->level > variable->level)
        type->level = variable->level;
    for (size_t i = 0; i < type->part_count; i++) {
        if (occurs(typer, variable, type->parts[i], depth + 1))
            return true;
    }
    return type == variable;
}

static Outcome solve(Typer *typer, Type *variable, Type *type, unsigned depth)
{
    if (occurs(typer, variable, type, depth))
        return CIRCULAR;
    variable->link = type;
    return UNIFIED;
}

static Outcome unify(Typer *typer, Type *left, Type *right, unsigned depth)
{
    left = visit(typer, left, depth);
    right = type_resolve(right);
    if (left == right)
        return UNIFIED;
    if (left->kind == TYPE_VARIABLE)
        return solve(typer, left, right, depth);
    if (right->kind == TYPE_VARIABLE)
        return solve(typer, right, left, depth);
    if (left->kind != right->kind || left->part_count != right->part_count)
        return MISMATCH;
    Outcome outcome = UNIFIED;
    for (size_t i = 0; i < left->part_count && outcome == UNIFIED; i++)
        outcome = unify(typer, left->parts[i], right->parts[i], depth + 1);
    return outcome;
}

void type_require(Typer *typer, Type *found, Type *expected)
{
    const Outcome outcome = unify(typer, found, expected, 0);
    if (outcome == UNIFIED)
        return;
    TypePrinter printer = {.arena = typer->arena};
    const char *expected_text = type_text(&printer, expected);
    fail_at(typer->at, "expected type %s but found %s%s", expected_text, type_text(&printer, found),
            outcome == CIRCULAR ? "; a type cannot contain itself" : "");
}

static bool generalize(Typer *typer, Type *type, unsigned depth)
{
    type = visit(typer, type, depth);
    bool is_generic = type->kind == TYPE_VARIABLE && type->level > typer->level;
    if (is_generic)
        type->level = generic_level;
    for (size_t i = 0; i < type->part_count; i++)
        is_generic |= generalize(typer, type->parts[i], depth + 1);
    return is_generic;
}

bool type_generalize(Typer *typer, Type *type)
{
    return generalize(typer, type, 0);
}

static Type *instantiate(Typer *typer, Type *type, unsigned depth)
{
    type = visit(typer, type, depth);
    if (type->level == generic_level) {
        if (type->copied_in != typer->instantiations) {
            type->copied_in = typer->instantiations;
            type->copy = type_new(typer, TYPE_VARIABLE, 0);
        }
        return type->copy;
    }
    if (type->part_count == 0)
        return type;
    Type *copy = type_new(typer, type->kind, type->part_count);
    for (size_t i = 0; i < type->part_count; i++)
        copy->parts[i] = instantiate(typer, type->parts[i], depth + 1);
    return copy;
}

Type *type_instantiate(Typer *typer, Type *type)
{
    typer->instantiations++;
    return instantiate(typer, type, 0);
}
