/* Hindley-Milner type inference, which also ties each variable to its binder. */
#include "builtins.h"
#include "program.h"
#include "types.h"

#include <passtrace.h>
#include <stdio.h>

static Type *infer(Typer *typer, Expr *expr);

static Type *simple(Typer *typer, TypeKind kind)
{
    return type_new(typer, kind, 0);
}

static Type *list_of(Typer *typer, Type *element)
{
    Type *list = type_new(typer, TYPE_LIST, 1);
    list->parts[0] = element;
    return list;
}

static Type *function_of(Typer *typer, Type *parameter, Type *result)
{
    Type *function = type_new(typer, TYPE_FUNCTION, 2);
    function->parts[0] = parameter;
    function->parts[1] = result;
    return function;
}

static Type *check(Typer *typer, Expr *expr, Type *expected)
{
    Type *found = infer(typer, expr);
    typer->at = expr->at;
    type_require(typer, found, expected);
    return expected;
}

static Type *give_type(Typer *typer, Binder *binder)
{
    binder->type = simple(typer, binder->is_unit ? TYPE_TUPLE : TYPE_VARIABLE);
    return binder->type;
}

static void enter_scope(Binder *binder)
{
    if (binder->name != NULL) {
        binder->shadowed = binder->name->binder;
        binder->name->binder = binder;
    }
}

static void leave_scope(const Binder *binder)
{
    if (binder->name != NULL)
        binder->name->binder = binder->shadowed;
}

/* The type of `body`, which sees the binders of `scope`. */
static Type *infer_in_scope(Typer *typer, const Expr *scope, Expr *body)
{
    for (size_t i = 0; i < scope->binders.count; i++)
        enter_scope(scope->binders.items[i]);
    Type *type = infer(typer, body);
    for (size_t i = scope->binders.count; i-- > 0;)
        leave_scope(scope->binders.items[i]);
    return type;
}

/* Nothing is mutable, so any binding may be generalized. */
static void infer_binding(Typer *typer, Binder *binder, Expr *value)
{
    typer->level++;
    Type *type = give_type(typer, binder);
    if (binder->is_recursive)
        enter_scope(binder);
    check(typer, value, type);
    if (binder->is_recursive)
        leave_scope(binder);
    typer->level--;
    binder->is_polymorphic = type_generalize(typer, type);
}

static Type *infer_variable(Typer *typer, Expr *variable)
{
    Binder *binder = variable->name->binder;
    if (binder == NULL)
        fail_at(variable->at, "%s is not defined", variable->name->text);
    variable->binder = binder;
    typer->at = variable->at;
    return binder->is_polymorphic ? type_instantiate(typer, binder->type) : binder->type;
}

static Type *infer_operator(Typer *typer, const Expr *expr)
{
    Type *integer = simple(typer, TYPE_INT);
    check(typer, expr->children.items[0], integer);
    check(typer, expr->children.items[1], integer);
    const bool compares = expr->opcode >= OP_EQUAL && expr->opcode <= OP_GREATER_EQUAL;
    return compares ? simple(typer, TYPE_BOOL) : integer;
}

static Type *infer_tuple(Typer *typer, const Expr *expr)
{
    Type *tuple = type_new(typer, TYPE_TUPLE, expr->children.count);
    for (size_t i = 0; i < expr->children.count; i++)
        tuple->parts[i] = infer(typer, expr->children.items[i]);
    return tuple;
}

static Type *infer_list(Typer *typer, const Expr *expr)
{
    Type *element = simple(typer, TYPE_VARIABLE);
    for (size_t i = 0; i < expr->children.count; i++)
        check(typer, expr->children.items[i], element);
    return list_of(typer, element);
}

static Type *infer_sequence(Typer *typer, const Expr *expr)
{
    const size_t last = expr->children.count - 1;
    for (size_t i = 0; i < last; i++)
        check(typer, expr->children.items[i], simple(typer, TYPE_TUPLE));
    return infer(typer, expr->children.items[last]);
}

static Type *infer_match(Typer *typer, const Expr *match)
{
    Type *list = list_of(typer, give_type(typer, match->binders.items[0]));
    check(typer, match->children.items[0], list);
    typer->at = match->at;
    type_require(typer, give_type(typer, match->binders.items[1]), list);
    Type *result = infer_in_scope(typer, match, match->children.items[1]);
    return check(typer, match->children.items[2], result);
}

static Type *infer_unpack(Typer *typer, const Expr *expr)
{
    Type *tuple = type_new(typer, TYPE_TUPLE, expr->binders.count);
    for (size_t i = 0; i < expr->binders.count; i++)
        tuple->parts[i] = give_type(typer, expr->binders.items[i]);
    check(typer, expr->children.items[0], tuple);
    return infer_in_scope(typer, expr, expr->children.items[1]);
}

static Type *infer_function(Typer *typer, const Expr *function)
{
    for (size_t i = 0; i < function->binders.count; i++)
        give_type(typer, function->binders.items[i]);
    Type *type = infer_in_scope(typer, function, function->children.items[0]);
    for (size_t i = function->binders.count; i-- > 0;)
        type = function_of(typer, function->binders.items[i]->type, type);
    return type;
}

static Type *infer_application(Typer *typer, const Expr *application)
{
    Type *type = infer(typer, application->children.items[0]);
    for (size_t i = 1; i < application->children.count; i++) {
        Type *function = type_resolve(type);
        if (function->kind != TYPE_FUNCTION) {
            function =
                function_of(typer, simple(typer, TYPE_VARIABLE), simple(typer, TYPE_VARIABLE));
            typer->at = application->at;
            type_require(typer, type, function);
        }
        check(typer, application->children.items[i], function->parts[0]);
        type = function->parts[1];
    }
    return type;
}

static Type *infer(Typer *typer, Expr *expr)
{
    Expr *const *children = expr->children.items;
    switch (expr->kind) {
    case EXPR_INTEGER:
        return simple(typer, TYPE_INT);
    case EXPR_BOOLEAN:
        return simple(typer, TYPE_BOOL);
    case EXPR_STRING:
        return simple(typer, TYPE_STRING);
    case EXPR_VARIABLE:
        return infer_variable(typer, expr);
    case EXPR_OPERATOR:
        return infer_operator(typer, expr);
    case EXPR_TUPLE:
        return infer_tuple(typer, expr);
    case EXPR_LIST:
        return infer_list(typer, expr);
    case EXPR_CONS:
        return check(typer, children[1], list_of(typer, infer(typer, children[0])));
    case EXPR_SEQUENCE:
        return infer_sequence(typer, expr);
    case EXPR_IF:
        check(typer, children[0], simple(typer, TYPE_BOOL));
        return check(typer, children[2], infer(typer, children[1]));
    case EXPR_MATCH:
        return infer_match(typer, expr);
    case EXPR_LET:
        infer_binding(typer, expr->binders.items[0], children[0]);
        return infer_in_scope(typer, expr, children[1]);
    case EXPR_UNPACK:
        return infer_unpack(typer, expr);
    case EXPR_FUN:
        return infer_function(typer, expr);
    case EXPR_APPLY:
        return infer_application(typer, expr);
    case EXPR_BUILTIN:
        check(typer, children[0], simple(typer, builtins[expr->number].parameter));
        return simple(typer, builtins[expr->number].result);
    }
    __builtin_unreachable();
}

void infer_types(Program *program, bool print_types)
{
    PASSTRACE_PASS(PASSTRACE_TYPING, 0);
    /* Interned once, outside the loop. The detail tells the definitions apart. */
    const passtrace_name span = passtrace_intern("infer");
    Typer typer = {.arena = &program->arena};
    for (size_t i = 0; i < program->definitions.count; i++) {
        Binder *binder = program->definitions.items[i].binder;
        passtrace_begin_detail(span, binder_label(binder));
        typer.steps = 0;
        infer_binding(&typer, binder, program->definitions.items[i].value);
        enter_scope(binder);
        passtrace_end();
        if (print_types && binder->name != NULL && binder->builtin == NULL) {
            TypePrinter printer = {.arena = &program->arena};
            printf("%s : %s\n", binder->name->text, type_text(&printer, binder->type));
        }
    }
}
