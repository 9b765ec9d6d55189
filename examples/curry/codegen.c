/* Bytecode generation. It cannot fail, and it writes only to the Function at hand and to that
 * function's own arena, so functions do not depend on each other's code. */
#include "pool.h"
#include "program.h"

#include <passtrace.h>

typedef struct Emitter {
    Function *function;
    size_t operands; /* on the stack when the next instruction runs */
} Emitter;

/* In tail position an expression returns from the function; elsewhere it pushes its value. */
typedef enum Context {
    FOR_VALUE,
    IN_TAIL
} Context;

static void emit_expr(Emitter *emitter, const Expr *expr, Context context);

/* Returns the instruction's index. */
static size_t emit(Emitter *emitter, const Expr *source, Opcode opcode, int64_t operand)
{
    Function *function = emitter->function;
    const Instruction instruction = {opcode, source->at.line, operand};
    APPEND(&function->code_arena, function->code, instruction);
    return function->code.count - 1;
}

/* An instruction that replaces `inputs` operands with one result. */
static void emit_value(Emitter *emitter, const Expr *source, Opcode opcode, int64_t operand,
                       size_t inputs)
{
    emit(emitter, source, opcode, operand);
    emitter->operands = emitter->operands - inputs + 1;
    if (emitter->function->max_operands < emitter->operands)
        emitter->function->max_operands = emitter->operands;
}

/* An instruction that takes one operand and leaves none. */
static size_t emit_pop(Emitter *emitter, const Expr *source, Opcode opcode, int64_t operand)
{
    emitter->operands--;
    return emit(emitter, source, opcode, operand);
}

static void land_jump(const Emitter *emitter, size_t jump)
{
    Function *function = emitter->function;
    function->code.items[jump].operand = (int64_t)(function->code.count - jump - 1);
}

static void emit_load(Emitter *emitter, const Expr *source, Location location)
{
    static const Opcode loads[] = {
        [IN_SLOT] = OP_LOAD_SLOT,
        [IN_CLOSURE] = OP_LOAD_CAPTURED,
        [IN_GLOBAL] = OP_LOAD_GLOBAL,
    };
    emit_value(emitter, source, loads[location.storage], location.index, 0);
}

static void emit_closure(Emitter *emitter, const Expr *expr)
{
    const Function *made = expr->function;
    for (size_t i = 0; i < made->captures.count; i++)
        emit_load(emitter, expr, made->captures.items[i]);
    emit_value(emitter, expr, OP_CLOSURE, (int64_t)made->index, made->captures.count);
}

/* An expression that evaluates all its children in order, then makes one value. */
static void emit_primitive(Emitter *emitter, const Expr *expr)
{
    const size_t count = expr->children.count;
    for (size_t i = 0; i < count; i++)
        emit_expr(emitter, expr->children.items[i], FOR_VALUE);
    switch (expr->kind) {
    case EXPR_OPERATOR:
        emit_value(emitter, expr, expr->opcode, 0, count);
        break;
    case EXPR_BUILTIN:
        emit_value(emitter, expr, OP_CALL_BUILTIN, expr->number, count);
        break;
    case EXPR_TUPLE:
    case EXPR_CONS:
        emit_value(emitter, expr, count == 0 ? OP_CONSTANT : OP_PACK, (int64_t)count, count);
        break;
    case EXPR_LIST:
        emit_value(emitter, expr, OP_CONSTANT, 0, 0);
        for (size_t i = 0; i < count; i++)
            emit_value(emitter, expr, OP_PACK, 2, 2);
        break;
    default:
        emit_value(emitter, expr, OP_CONSTANT, expr->number, 0);
        break;
    }
}

static void emit_call(Emitter *emitter, const Expr *call, Context context)
{
    const size_t count = call->children.count;
    for (size_t i = count; i-- > 0;)
        emit_expr(emitter, call->children.items[i], FOR_VALUE);
    const bool is_tail = context == IN_TAIL;
    if (call->function != NULL)
        emit_value(emitter, call, is_tail ? OP_TAIL_CALL_DIRECT : OP_CALL_DIRECT,
                   (int64_t)call->function->index, count);
    else
        emit_value(emitter, call, is_tail ? OP_TAIL_CALL : OP_CALL, (int64_t)count - 1, count);
}

/* `if` and `match`. */
static void emit_choice(Emitter *emitter, const Expr *expr, Context context)
{
    const bool is_match = expr->kind == EXPR_MATCH;
    emit_expr(emitter, expr->children.items[0], FOR_VALUE);
    const size_t to_second =
        emit_pop(emitter, expr, is_match ? OP_JUMP_IF_EMPTY : OP_JUMP_IF_FALSE, 0);
    if (is_match)
        emit(emitter, expr, OP_UNPACK, expr->location.index);
    const size_t operands = emitter->operands;
    emit_expr(emitter, expr->children.items[1], context);
    const size_t to_end = context == FOR_VALUE ? emit(emitter, expr, OP_JUMP, 0) : 0;
    land_jump(emitter, to_second);
    emitter->operands = operands;
    emit_expr(emitter, expr->children.items[2], context);
    if (context == FOR_VALUE)
        land_jump(emitter, to_end);
}

static void emit_let(Emitter *emitter, const Expr *let, Context context)
{
    emit_expr(emitter, let->children.items[0], FOR_VALUE);
    emit_pop(emitter, let, let->kind == EXPR_LET ? OP_STORE_SLOT : OP_UNPACK, let->location.index);
    emit_expr(emitter, let->children.items[1], context);
}

static void emit_sequence(Emitter *emitter, const Expr *sequence, Context context)
{
    const size_t last = sequence->children.count - 1;
    for (size_t i = 0; i < last; i++) {
        emit_expr(emitter, sequence->children.items[i], FOR_VALUE);
        emit_pop(emitter, sequence, OP_DROP, 0);
    }
    emit_expr(emitter, sequence->children.items[last], context);
}

static void emit_expr(Emitter *emitter, const Expr *expr, Context context)
{
    switch (expr->kind) {
    case EXPR_APPLY:
        emit_call(emitter, expr, context);
        return;
    case EXPR_IF:
    case EXPR_MATCH:
        emit_choice(emitter, expr, context);
        return;
    case EXPR_LET:
    case EXPR_UNPACK:
        emit_let(emitter, expr, context);
        return;
    case EXPR_SEQUENCE:
        emit_sequence(emitter, expr, context);
        return;
    case EXPR_VARIABLE:
        emit_load(emitter, expr, expr->location);
        break;
    case EXPR_FUN:
        emit_closure(emitter, expr);
        break;
    default:
        emit_primitive(emitter, expr);
        break;
    }
    if (context == IN_TAIL)
        emit_pop(emitter, expr, OP_RETURN, 0);
}

static void *generate_function(void *address)
{
    Emitter emitter = {.function = address};
    passtrace_begin_detail(PASSTRACE_NAME("emit"), emitter.function->name);
    emit_expr(&emitter, emitter.function->body, IN_TAIL);
    passtrace_end();
    return NULL;
}

/* A job made here is charged to this pass, on whichever thread it runs. */
void generate_code(Program *program)
{
    PASSTRACE_PASS(PASSTRACE_GENERATE, 0);
    const size_t count = program->functions.count;
    passtrace_job *jobs = arena_allocate(&program->arena, count * sizeof *jobs);
    Work *work = arena_allocate(&program->arena, count * sizeof *work);
    for (size_t i = 0; i < count; i++) {
        Function *function = program->functions.items[i];
        function->code_arena.heap = program->code_heap;
        jobs[i] = passtrace_job_create("function", generate_function, function);
        work[i] = (Work){passtrace_job_run, &jobs[i]};
    }
    pool_run(work, count);
}
