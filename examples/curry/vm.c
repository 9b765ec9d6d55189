/* An eval/apply machine: the caller compares the arguments at hand with the function's arity.
 * bytecode.h shows the layout of the stack. */
#include "vm.h"

#include "builtins.h"

#include <passtrace.h>

enum {
    MAX_STACK_VALUES = 1 << 21,
    MAX_CALL_DEPTH = 250000
};

/* A call in progress. Tail calls reuse it. */
typedef struct Frame {
    const Function *caller;
    const Instruction *return_to;
    Value *caller_slots;
    size_t extra_arguments; /* left beneath the callee, for its result to take */
} Frame;

typedef struct Machine {
    const Program *program;
    Heap *heap;
    const Function *function;
    const Instruction *next;
    Value *slots;
    Value *top; /* the first free place on the stack */
    size_t depth;
} Machine;

/* The globals lie at the bottom, which makes the stack the collector's only root. */
static Value stack[MAX_STACK_VALUES];
static Frame frames[MAX_CALL_DEPTH];

static Position position(const Machine *vm)
{
    return (Position){vm->function->body->at.path, vm->next[-1].line};
}

static void push(Machine *vm, Value value)
{
    *vm->top++ = value;
}

static Value pop(Machine *vm)
{
    return *--vm->top;
}

/* First to last, so the ranges may overlap if `to` is the lower. */
static void copy_values(Value *to, const Value *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

static void reserve_stack(const Machine *vm, size_t count)
{
    if (count > (size_t)(stack + MAX_STACK_VALUES - vm->top))
        fail_at(position(vm), "stack overflow: more than %d values", MAX_STACK_VALUES);
}

/* Replaces the top `count` values with an object, whose first `spare` fields the caller sets. */
static inline Object *pack(Machine *vm, ObjectKind kind, size_t spare, size_t count)
{
    Object *object = heap_allocate(vm->heap, kind, spare + count, stack, (size_t)(vm->top - stack));
    if (object == NULL)
        fail_at(position(vm), "out of memory: live data is limited to %d MiB",
                MAX_LIVE_BYTES >> 20);
    vm->top -= count;
    copy_values(object->fields + spare, vm->top, count);
    push(vm, (Value){.object = object});
    return object;
}

static void make_closure(Machine *vm, const Function *function)
{
    Object *closure = pack(vm, OBJECT_CLOSURE, 1, function->captures.count);
    closure->fields[0] = value_of((int64_t)function->index);
    passtrace_count(PASSTRACE_CLOSURES_CREATED, 1);
}

static inline void push_frame(Machine *vm)
{
    if (vm->depth == MAX_CALL_DEPTH)
        fail_at(position(vm), "stack overflow: more than %d nested calls", MAX_CALL_DEPTH);
    frames[vm->depth++] = (Frame){vm->function, vm->next, vm->slots, 0};
    passtrace_peak(PASSTRACE_PEAK_STACK_DEPTH, (int64_t)vm->depth);
}

/* Moves the top `count` values down over the running function's arguments and locals. */
static inline void leave_function(Machine *vm, size_t count)
{
    Value *bottom = vm->slots - vm->function->arity;
    copy_values(bottom, vm->top - count, count);
    vm->top = bottom + count;
}

static inline void enter_function(Machine *vm, const Function *function)
{
    reserve_stack(vm, function->local_count + function->max_operands);
    vm->function = function;
    vm->next = function->code.items;
    vm->slots = vm->top - 1;
    for (size_t i = 0; i < function->local_count; i++)
        push(vm, value_of(0)); /* the collector must not find stale pointers */
}

static inline void resume_caller(Machine *vm)
{
    const Frame *frame = &frames[--vm->depth];
    vm->function = frame->caller;
    vm->next = frame->return_to;
    vm->slots = frame->caller_slots;
}

/* Replaces a partial application with its arguments and closure; returns how many arguments. */
static size_t spread_partial(Machine *vm)
{
    const Object *partial = pop(vm).object;
    reserve_stack(vm, partial->field_count);
    copy_values(vm->top, partial->fields, partial->field_count);
    vm->top += partial->field_count;
    return partial->field_count - 1;
}

/* Applies the value on top to `count` arguments and to any that wait in the frame. */
static inline void apply(Machine *vm, size_t count)
{
    Frame *frame = &frames[vm->depth - 1];
    count += frame->extra_arguments;
    if (vm->top[-1].object->kind == OBJECT_PARTIAL)
        count += spread_partial(vm);
    const Function *function =
        vm->program->functions.items[integer_of(vm->top[-1].object->fields[0])];

    if (count == function->arity) {
        passtrace_count(PASSTRACE_EXACT_CALLS, 1);
        frame->extra_arguments = 0;
        enter_function(vm, function);
    } else if (count > function->arity) { /* the result takes the rest */
        passtrace_count(PASSTRACE_OVER_APPLICATIONS, 1);
        frame->extra_arguments = count - function->arity;
        enter_function(vm, function);
    } else { /* nothing runs yet */
        passtrace_count(PASSTRACE_UNDER_APPLICATIONS, 1);
        passtrace_count(PASSTRACE_PAPS_CREATED, 1);
        pack(vm, OBJECT_PARTIAL, 0, count + 1);
        resume_caller(vm);
    }
}

/* Every tail call, of a known function or not. */
static inline void reuse_frame(Machine *vm, size_t argument_count)
{
    passtrace_count(PASSTRACE_TAIL_CALLS, 1);
    leave_function(vm, argument_count + 1);
}

/* The compiler has already compared the arguments with the arity. */
static inline void call_direct(Machine *vm, const Function *function, bool is_tail)
{
    passtrace_count(PASSTRACE_DIRECT_CALLS, 1);
    if (is_tail)
        reuse_frame(vm, function->arity);
    else
        push_frame(vm);
    enter_function(vm, function);
}

static inline void call_unknown(Machine *vm, size_t argument_count, bool is_tail)
{
    if (is_tail)
        reuse_frame(vm, argument_count);
    else
        push_frame(vm);
    apply(vm, argument_count);
}

static void call_builtin(Machine *vm, const Builtin *builtin)
{
    passtrace_count(PASSTRACE_BUILTIN_CALLS, 1);
    vm->top[-1] = builtin->call(vm->program, position(vm), vm->top[-1]);
}

static inline void return_value(Machine *vm)
{
    leave_function(vm, 1);
    if (frames[vm->depth - 1].extra_arguments > 0)
        apply(vm, 0);
    else
        resume_caller(vm);
}

static inline int64_t calculate(const Machine *vm, Opcode opcode, int64_t left, int64_t right)
{
    switch (opcode) {
    case OP_ADD:
        return left + right;
    case OP_SUBTRACT:
        return left - right;
    case OP_MULTIPLY:
        return (int64_t)((uint64_t)left * (uint64_t)right);
    case OP_DIVIDE:
    case OP_REMAINDER:
        if (right == 0)
            fail_at(position(vm), "division by zero");
        return opcode == OP_DIVIDE ? left / right : left % right;
    case OP_EQUAL:
        return left == right;
    case OP_NOT_EQUAL:
        return left != right;
    case OP_LESS:
        return left < right;
    case OP_LESS_EQUAL:
        return left <= right;
    case OP_GREATER:
        return left > right;
    case OP_GREATER_EQUAL:
        return left >= right;
    default:
        __builtin_unreachable();
    }
}

static void execute(Machine *vm)
{
    Function *const *functions = vm->program->functions.items;
    for (;;) {
        const Instruction instruction = *vm->next++;
        const int64_t operand = instruction.operand;
        switch (instruction.opcode) {
        case OP_CONSTANT:
            push(vm, value_of(operand));
            break;
        case OP_LOAD_SLOT:
            push(vm, vm->slots[operand]);
            break;
        case OP_LOAD_CAPTURED:
            push(vm, vm->slots[0].object->fields[1 + operand]);
            break;
        case OP_LOAD_GLOBAL:
            push(vm, stack[operand]);
            break;
        case OP_STORE_SLOT:
            vm->slots[operand] = pop(vm);
            break;
        case OP_DROP:
            pop(vm);
            break;
        case OP_ADD ... OP_GREATER_EQUAL: {
            const int64_t right = integer_of(pop(vm));
            const int64_t left = integer_of(pop(vm));
            push(vm, value_of(calculate(vm, instruction.opcode, left, right)));
            break;
        }
        case OP_PACK:
            pack(vm, OBJECT_DATA, 0, (size_t)operand);
            break;
        case OP_UNPACK: {
            const Object *object = pop(vm).object;
            copy_values(vm->slots + operand, object->fields, object->field_count);
            break;
        }
        case OP_CLOSURE:
            make_closure(vm, functions[operand]);
            break;
        case OP_JUMP:
            vm->next += operand;
            break;
        case OP_JUMP_IF_FALSE:
            if (integer_of(pop(vm)) == 0)
                vm->next += operand;
            break;
        case OP_JUMP_IF_EMPTY:
            if (!is_object(vm->top[-1])) {
                pop(vm);
                vm->next += operand;
            }
            break;
        case OP_CALL:
        case OP_TAIL_CALL:
            call_unknown(vm, (size_t)operand, instruction.opcode == OP_TAIL_CALL);
            break;
        case OP_CALL_DIRECT:
        case OP_TAIL_CALL_DIRECT:
            call_direct(vm, functions[operand], instruction.opcode == OP_TAIL_CALL_DIRECT);
            break;
        case OP_CALL_BUILTIN:
            call_builtin(vm, &builtins[operand]);
            break;
        case OP_RETURN:
            return_value(vm);
            break;
        case OP_HALT:
            return;
        }
    }
}

/* Leaves the definition's value on the stack, where it is the next global. */
static void evaluate(const Program *program, Heap *heap, size_t index)
{
    const Function *initializer = program->definitions.items[index].initializer;
    const Instruction halt[] = {{.line = initializer->body->at.line}, {.opcode = OP_HALT}};
    /* As if halt[0] had called the initializer. */
    Machine vm = {.program = program,
                  .heap = heap,
                  .function = initializer,
                  .next = &halt[1],
                  .top = stack + index};
    reserve_stack(&vm, 1);
    push(&vm, value_of(0)); /* in place of a closure */
    push_frame(&vm);
    enter_function(&vm, initializer);
    execute(&vm);
}

void run_program(const Program *program, Heap *heap)
{
    PASSTRACE_PASS(PASSTRACE_NAME("run"), 0);
    for (size_t i = 0; i < program->definitions.count; i++) {
        const Definition *definition = &program->definitions.items[i];
        /* A name, unlike a detail, gets its own row in the tree. Defining a function is no work,
         * so those share one. */
        const char *name =
            definition->value->kind == EXPR_FUN ? "(function)" : binder_label(definition->binder);
        passtrace_begin_detail(passtrace_intern(name), definition->value->at.path);
        evaluate(program, heap, i);
        heap_report(heap);
        passtrace_end();
    }
}
