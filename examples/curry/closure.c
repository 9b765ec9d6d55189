/* Closure conversion: lifts every `fun` into Program.functions, gives each variable a location,
 * and finds the calls whose target is known. */
#include "builtins.h"
#include "program.h"

#include <passtrace.h>

/* A captured binder, with the place that it had outside. */
typedef struct Capture {
    Binder *binder;
    const Function *outer_holder;
    Location outer_location;
} Capture;

/* The state of one function's conversion. */
typedef struct Converter {
    Program *program;
    Function *function;
    size_t slots_in_use;
    LIST(Capture) captures;
} Converter;

static void convert(Converter *converter, Expr *expr);

static Converter begin_function(Program *program, const char *name, const Expr *body)
{
    Function *function = NEW(&program->arena, Function);
    function->index = program->functions.count;
    function->name = name;
    function->body = body;
    APPEND(&program->arena, program->functions, function);
    return (Converter){.program = program, .function = function};
}

static void place(const Converter *converter, Binder *binder, Storage storage, int64_t index)
{
    binder->holder = converter->function;
    binder->location = (Location){storage, index};
}

/* The first use of an outer function's variable captures it. */
static Location locate(Converter *converter, Binder *binder)
{
    if (binder->location.storage != IN_GLOBAL && binder->holder != converter->function) {
        const Capture capture = {binder, binder->holder, binder->location};
        place(converter, binder, IN_CLOSURE, (int64_t)converter->captures.count);
        APPEND(&converter->program->arena, converter->captures, capture);
    }
    return binder->location;
}

/* `binder` is what the function is bound to, or NULL. */
static void convert_function(Converter *outer, Expr *expr, Binder *binder)
{
    Expr *body = expr->children.items[0];
    const char *name = binder != NULL ? binder_label(binder) : outer->function->name;
    Converter inner = begin_function(outer->program, name, body);
    Function *function = inner.function;
    function->arity = expr->binders.count;
    expr->function = function;
    if (binder != NULL) {
        binder->known = function;
        /* A local function finds itself in slot 0, so closures never form a cycle. */
        if (binder->location.storage != IN_GLOBAL)
            place(&inner, binder, IN_SLOT, 0);
    }
    for (size_t i = 0; i < function->arity; i++)
        place(&inner, expr->binders.items[i], IN_SLOT, -1 - (int64_t)i);
    convert(&inner, body);

    /* The outer function must have each captured variable too, and may capture it in turn. */
    for (size_t i = 0; i < inner.captures.count; i++) {
        const Capture *capture = &inner.captures.items[i];
        capture->binder->holder = capture->outer_holder;
        capture->binder->location = capture->outer_location;
        APPEND(&outer->program->arena, function->captures, locate(outer, capture->binder));
    }
}

static void convert_binding(Converter *converter, Binder *binder, Expr *value)
{
    if (value->kind == EXPR_FUN)
        convert_function(converter, value, binder);
    else
        convert(converter, value);
}

/* Gives the binders of `scope` consecutive slots while its second child is converted. */
static void convert_scope(Converter *converter, Expr *scope)
{
    scope->location = (Location){IN_SLOT, (int64_t)converter->slots_in_use + 1};
    for (size_t i = 0; i < scope->binders.count; i++)
        place(converter, scope->binders.items[i], IN_SLOT, (int64_t)++converter->slots_in_use);
    if (converter->function->local_count < converter->slots_in_use)
        converter->function->local_count = converter->slots_in_use;
    convert(converter, scope->children.items[1]);
    converter->slots_in_use -= scope->binders.count;
}

static void find_call_target(Expr *call)
{
    const Binder *callee = call->children.items[0]->binder;
    if (callee == NULL || callee->known == NULL || callee->known->arity != call->children.count - 1)
        return;
    if (callee->builtin == NULL) {
        call->function = callee->known;
        return;
    }
    call->kind = EXPR_BUILTIN;
    call->number = callee->builtin - builtins;
    call->children.items[0] = call->children.items[1];
    call->children.count = 1;
}

static void convert(Converter *converter, Expr *expr)
{
    Expr *const *children = expr->children.items;
    switch (expr->kind) {
    case EXPR_VARIABLE:
        expr->location = locate(converter, expr->binder);
        break;
    case EXPR_FUN:
        convert_function(converter, expr, NULL);
        break;
    case EXPR_LET:
        convert_binding(converter, expr->binders.items[0], children[0]);
        convert_scope(converter, expr);
        break;
    case EXPR_UNPACK:
        convert(converter, children[0]);
        convert_scope(converter, expr);
        break;
    case EXPR_MATCH:
        convert(converter, children[0]);
        convert_scope(converter, expr);
        convert(converter, children[2]);
        break;
    default:
        for (size_t i = 0; i < expr->children.count; i++)
            convert(converter, children[i]);
        if (expr->kind == EXPR_APPLY)
            find_call_target(expr);
        break;
    }
}

void convert_closures(Program *program)
{
    PASSTRACE_PASS(PASSTRACE_TRANSL, 0);
    const passtrace_name span = passtrace_intern("convert");
    for (size_t i = 0; i < program->definitions.count; i++) {
        Definition *definition = &program->definitions.items[i];
        const char *name = binder_label(definition->binder);
        passtrace_begin_detail(span, name);
        Converter converter = begin_function(program, name, definition->value);
        definition->initializer = converter.function;
        place(&converter, definition->binder, IN_GLOBAL, (int64_t)i);
        convert_binding(&converter, definition->binder, definition->value);
        passtrace_end();
    }
}
