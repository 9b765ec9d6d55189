#include "program.h"

Expr *expr_new(Program *program, ExprKind kind, Position at)
{
    Expr *expr = NEW(&program->arena, Expr);
    expr->kind = kind;
    expr->at = at;
    return expr;
}

void expr_add_child(Program *program, Expr *parent, Expr *child)
{
    if (child->height >= MAX_NESTING)
        fail_too_deep(parent->at);
    if (parent->height <= child->height)
        parent->height = child->height + 1;
    APPEND(&program->arena, parent->children, child);
}

void fail_too_deep(Position at)
{
    fail_at(at, "expression is nested more than %d deep", MAX_NESTING);
}

const char *binder_label(const Binder *binder)
{
    return binder->name != NULL ? binder->name->text : "(statement)";
}

/* The flag keeps `passtrace record`, which sees malloc, from counting a block twice. */
Program program_create(void)
{
    return (Program){.arena.heap = passtrace_heap_create("syntax", PASSTRACE_HEAP_FROM_MALLOC),
                     .code_heap = passtrace_heap_create("bytecode", PASSTRACE_HEAP_FROM_MALLOC)};
}

void program_release(Program *program)
{
    passtrace_heap_release(program->code_heap);
    passtrace_heap_release(program->arena.heap);
    for (size_t i = 0; i < program->functions.count; i++)
        arena_release(&program->functions.items[i]->code_arena);
    arena_release(&program->arena);
}
