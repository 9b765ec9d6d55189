/* The formats are in the Linux Standard Base ("Exception Frames") and DWARF 5, section 6.4. The
 * data is that of loaded code, which the C++ runtime trusts too. */
#include "writer/unwind/cfi.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum {
    TABLE_ENCODING = 0x3B, /* signed 4-byte offsets from the index */
    MAX_REMEMBERED = 8,
    ELSEWHERE = INT32_MAX, /* a register that is saved in a way that we do not follow */
    NOWHERE = INT32_MIN,
};

enum instruction {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0A,
    CFA_RESTORE_STATE = 0x0B,
    CFA_DEF_CFA = 0x0C,
    CFA_DEF_CFA_REGISTER = 0x0D,
    CFA_DEF_CFA_OFFSET = 0x0E,
    CFA_DEF_CFA_EXPRESSION = 0x0F,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE = 0x2D,
    CFA_GNU_ARGS_SIZE = 0x2E,
    /* These three carry an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xC0,
};

struct machine {
    const uint8_t *at;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_register;
    uint64_t location;
    uint64_t address; /* that the rule is for */
    bool is_signal_frame;
    struct unwind_rule rule;
    struct unwind_rule initial;
    unsigned remembered_count;
    struct unwind_rule remembered[MAX_REMEMBERED];
};

static uint64_t fixed(const uint8_t **at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    return value;
}

uint64_t cfi_number(const uint8_t **at, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte = 0x80;
    for (; byte >= 0x80 && shift < 64; shift += 7) {
        byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7F) << shift;
    }
    return is_signed && (byte & 0x40) != 0 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t next_unsigned(struct machine *machine)
{
    return cfi_number(&machine->at, false);
}

static int32_t next_factored(struct machine *machine, bool is_signed)
{
    return (int32_t)((int64_t)cfi_number(&machine->at, is_signed) * machine->data_alignment);
}

/* The raw number; what it is relative to is not applied. */
static uint64_t encoded(const uint8_t **at, uint8_t encoding)
{
    static const uint8_t sizes[8] = {8, 0, 2, 4, 8};
    return (encoding & 7) == 1 ? cfi_number(at, false) : fixed(at, sizes[encoding & 7]);
}

static void set_saved(struct machine *machine, uint64_t number, int32_t place)
{
    if (number == FP_REGISTER)
        machine->rule.fp_at = place;
    else if (number == machine->return_register)
        machine->rule.return_at = place;
    else if (number == SPARE_REGISTER)
        machine->rule.spare_at = place == (int16_t)place ? (int16_t)place : 0;
}

static void restore(struct machine *machine, uint64_t number)
{
    const int32_t place =
        number == FP_REGISTER ? machine->initial.fp_at : machine->initial.return_at;
    set_saved(machine, number, number == SPARE_REGISTER ? 0 : place);
}

static void set_base(struct machine *machine, uint64_t number)
{
    machine->rule.base = number == SP_REGISTER ? BASE_SP : BASE_UNKNOWN;
    if (number == FP_REGISTER)
        machine->rule.base = BASE_FP;
    else if (number == SPARE_REGISTER)
        machine->rule.base = BASE_SPARE;
}

/* The one that compilers write for a realigned stack is common enough for a rule of its own. */
static void set_base_expression(struct machine *machine)
{
    const int64_t distance = (int64_t)((uintptr_t)machine->at - machine->address);
    const uint64_t size = next_unsigned(machine);
    const uint8_t *at = machine->at;
    machine->at += size;
    machine->rule.base = distance == (int32_t)distance ? BASE_EXPRESSION : BASE_UNKNOWN;
    machine->rule.offset = (int32_t)distance;
    if (size >= 3 && *at++ == DW_OP_BREG0 + FP_REGISTER) {
        const int32_t offset = (int32_t)cfi_number(&at, true);
        if (*at++ == DW_OP_DEREF && at == machine->at) {
            machine->rule.base = BASE_STORED_AT_FP;
            machine->rule.offset = offset;
        }
    }
}

/* The instructions whose first operand is a register. */
static bool step_register(struct machine *machine, uint8_t instruction)
{
    const uint64_t number = next_unsigned(machine);
    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_saved(machine, number, next_factored(machine, instruction == CFA_OFFSET_EXTENDED_SF));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore(machine, number);
        return true;
    case CFA_SAME_VALUE:
    case CFA_UNDEFINED:
        set_saved(machine, number, instruction == CFA_SAME_VALUE ? 0 : NOWHERE);
        return true;
    case CFA_REGISTER:
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION: {
        const uint64_t operand = next_unsigned(machine);
        machine->at += instruction == CFA_REGISTER ? 0 : operand;
        set_saved(machine, number, ELSEWHERE);
        return true;
    }
    case CFA_DEF_CFA:
        machine->rule.offset = (int32_t)next_unsigned(machine);
        set_base(machine, number);
        return true;
    case CFA_DEF_CFA_SF:
        machine->rule.offset = next_factored(machine, true);
        set_base(machine, number);
        return true;
    case CFA_DEF_CFA_REGISTER:
        set_base(machine, number);
        return true;
    default:
        return instruction == CFA_GNU_ARGS_SIZE;
    }
}

/* False at an instruction that we do not know. */
static bool step(struct machine *machine)
{
    const uint8_t instruction = *machine->at++;
    const uint8_t operand = instruction & 0x3F;
    switch (instruction >= CFA_ADVANCE_LOC ? instruction - operand : instruction) {
    case CFA_ADVANCE_LOC:
        machine->location += operand * machine->code_alignment;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location += fixed(&machine->at, (size_t)1 << (instruction - CFA_ADVANCE_LOC1)) *
                             machine->code_alignment;
        return true;
    case CFA_OFFSET:
        set_saved(machine, operand, next_factored(machine, false));
        return true;
    case CFA_RESTORE:
        restore(machine, operand);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = machine->rule;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->rule = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA_OFFSET:
        machine->rule.offset = (int32_t)next_unsigned(machine);
        return true;
    case CFA_DEF_CFA_OFFSET_SF:
        machine->rule.offset = next_factored(machine, true);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        set_base_expression(machine);
        return true;
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE: /* every return address is stripped of its signature */
        return true;
    default:
        return step_register(machine, instruction);
    }
}

static bool run(struct machine *machine, const uint8_t *end, uint64_t address)
{
    while (machine->at < end && machine->location <= address) {
        if (!step(machine))
            return false;
    }
    return true;
}

/* Runs the part that functions share. Sets how their addresses are encoded. */
static bool run_common(struct machine *machine, const uint8_t *entry, uint8_t *encoding)
{
    machine->at = entry;
    const uint8_t *end = entry + 4 + fixed(&machine->at, 4);
    machine->at += 4;
    const uint8_t version = *machine->at++;
    const char *augmentation = (const char *)machine->at;
    if (augmentation[0] != 'z' || version > 3)
        return false;
    machine->at += strlen(augmentation) + 1;
    machine->code_alignment = next_unsigned(machine);
    machine->data_alignment = (int64_t)cfi_number(&machine->at, true);
    machine->return_register = version == 1 ? *machine->at++ : next_unsigned(machine);

    const uint64_t size = next_unsigned(machine);
    const uint8_t *data = machine->at;
    machine->at += size;
    for (const char *letter = augmentation + 1; *letter != '\0'; letter++) {
        const uint8_t byte = strchr("RLP", *letter) != NULL ? *data++ : 0;
        if (*letter == 'R')
            *encoding = byte;
        else if (*letter == 'P')
            encoded(&data, byte);
        machine->is_signal_frame |= *letter == 'S';
    }
    const bool done = run(machine, end, UINT64_MAX);
    machine->initial = machine->rule;
    return done;
}

/* The last function that starts at or before the address. */
static const uint8_t *find_entry(const uint8_t *index, uint64_t address, uint64_t *start)
{
    if (index == NULL || index[0] != 1 || index[3] != TABLE_ENCODING)
        return NULL;
    const uint8_t *table = index + 4;
    encoded(&table, index[1]);
    const uint8_t *found = NULL;
    for (uint64_t low = 0, high = encoded(&table, index[2]); low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        int32_t pair[2];
        memcpy(pair, table + middle * sizeof pair, sizeof pair);
        if ((uintptr_t)(index + pair[0]) <= address) {
            *start = (uintptr_t)(index + pair[0]);
            found = index + pair[1];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static struct unwind_rule finish(const struct machine *machine)
{
    struct unwind_rule rule = machine->rule;
    if (rule.return_at == NOWHERE)
        return (struct unwind_rule){.base = BASE_OUTERMOST};
    /* OCaml marks its changes of stack as signal frames too. */
    if (rule.return_at == ELSEWHERE)
        return (struct unwind_rule){.base = machine->is_signal_frame ? BASE_SIGNAL : BASE_UNKNOWN};
    if ((rule.fp_at == ELSEWHERE || rule.fp_at == NOWHERE) && rule.base != BASE_STORED_AT_FP)
        rule.base = BASE_UNKNOWN;
    if (rule.return_at == 0)
        rule.base = rule.base == BASE_SP ? BASE_LEAF : BASE_UNKNOWN;
    rule.is_plain = rule.base == BASE_SP && rule.offset <= MAX_FRAME_BYTES &&
                    rule_reads_within(&rule, rule.offset);
    return rule;
}

struct unwind_rule cfi_rule(const uint8_t *frame_index, uint64_t address, uint64_t *function)
{
    const struct unwind_rule none = {0};
    struct machine machine = {.address = address};
    uint64_t start = 0;
    uint8_t encoding = 0;
    const uint8_t *entry = find_entry(frame_index, address, &start);
    if (entry == NULL)
        return none;
    const uint8_t *at = entry;
    const uint64_t size = fixed(&at, 4);
    if (size == UINT32_MAX || !run_common(&machine, entry + 4 - fixed(&at, 4), &encoding))
        return none;
    encoded(&at, encoding);
    if (address - start >= encoded(&at, encoding))
        return none;
    const uint64_t skipped = cfi_number(&at, false);
    machine.at = at + skipped;
    machine.location = *function = start;
    if (!run(&machine, entry + 4 + size, address))
        return none;

    return finish(&machine);
}
