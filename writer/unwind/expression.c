#include "writer/unwind/expression.h"

#include "writer/core/common/system.h"
#include "writer/unwind/cfi.h"

enum {
    MAX_OPERANDS = 8,
    X86_PC_REGISTER = 16,
};

bool read_any_word(const struct stack_memory *memory, uint64_t address, uint64_t *word)
{
    if (address == 0 || address % sizeof *word != 0 ||
        ((address < memory->start || address >= memory->end) && !is_readable((void *)address)))
        return false;
    *word = *(const uint64_t *)address;
    return true;
}

static bool read_register(unsigned number, const struct registers *at,
                          const struct stack_memory *memory, uint64_t *value)
{
    if (number == SPARE_REGISTER)
        return read_any_word(memory, at->spare_at, value);
    *value = number == SP_REGISTER ? at->sp : at->fp;
#ifdef __x86_64__
    if (number == X86_PC_REGISTER) {
        *value = at->pc - 1;
        return true;
    }
#endif
    return number == SP_REGISTER || number == FP_REGISTER;
}

static bool combine(uint8_t operation, uint64_t *left, uint64_t right)
{
    switch (operation) {
    case DW_OP_AND:
        *left &= right;
        return true;
    case DW_OP_MINUS:
        *left -= right;
        return true;
    case DW_OP_PLUS:
        *left += right;
        return true;
    case DW_OP_SHL:
        *left <<= right % 64;
        return true;
    case DW_OP_GE:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

bool expression_value(const uint8_t *expression, const struct registers *at,
                      const struct stack_memory *memory, uint64_t *value)
{
    uint64_t operands[MAX_OPERANDS + 1] = {0};
    uint64_t *top = operands;
    const uint64_t size = cfi_number(&expression, false);
    for (const uint8_t *end = expression + size; expression < end;) {
        const uint8_t operation = *expression++;
        if (top == &operands[MAX_OPERANDS])
            return false;
        if (operation >= DW_OP_LIT0 && operation < DW_OP_LIT0 + 32) {
            *++top = (uint64_t)(operation - DW_OP_LIT0);
        } else if (operation >= DW_OP_BREG0 && operation < DW_OP_BREG0 + 32) {
            if (!read_register((unsigned)(operation - DW_OP_BREG0), at, memory, ++top))
                return false;
            *top += cfi_number(&expression, true);
        } else if (operation == DW_OP_PLUS_UCONST) {
            *top += cfi_number(&expression, false);
        } else if (operation == DW_OP_DEREF) {
            if (!read_any_word(memory, *top, top))
                return false;
        } else if (top > &operands[1] && combine(operation, top - 1, *top)) {
            top--;
        } else {
            return false;
        }
    }
    *value = *top;
    return top > operands;
}
