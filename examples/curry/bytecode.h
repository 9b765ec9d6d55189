/* The instructions of a stack machine.
 *
 * A call pushes its arguments last to first, then the closure. Slots count from that closure:
 *
 *     ... argument 2 | argument 1 | closure | local 1 | local 2 ... | operands
 *     slot    -2           -1          0         1         2
 *
 * So arguments that the callee does not take simply stay beneath it, ready for its result. */
#ifndef CURRY_BYTECODE_H
#define CURRY_BYTECODE_H

#include <stdint.h>

typedef enum Opcode {
    OP_CONSTANT,      /* push the operand; also false, true, (), [] and the number of a string */
    OP_LOAD_SLOT,     /* push slot `operand` */
    OP_LOAD_CAPTURED, /* push captured variable `operand` */
    OP_LOAD_GLOBAL,   /* push the value of definition `operand` */
    OP_STORE_SLOT,    /* pop into slot `operand` */
    OP_DROP,

    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,

    OP_PACK,    /* pop `operand` values into a tuple or, head then tail, a list cell */
    OP_UNPACK,  /* pop a tuple or list cell into the slots from `operand` on */
    OP_CLOSURE, /* pop what function `operand` captures into a closure */

    OP_JUMP,          /* skip `operand` instructions */
    OP_JUMP_IF_FALSE, /* pop a boolean */
    OP_JUMP_IF_EMPTY, /* pop the list only if it is empty */

    OP_CALL, /* an unknown function, with `operand` arguments */
    OP_TAIL_CALL,
    OP_CALL_DIRECT, /* function `operand`, with exactly its arguments */
    OP_TAIL_CALL_DIRECT,
    OP_CALL_BUILTIN, /* builtin `operand`, with one argument and no closure */
    OP_RETURN,
    OP_HALT,
} Opcode;

typedef struct Instruction {
    Opcode opcode;
    uint32_t line;
    int64_t operand;
} Instruction;

#endif
