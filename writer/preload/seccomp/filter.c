#include "writer/preload/seccomp/filter.h"

#include <linux/audit.h>

#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

enum {
    MAX_OPEN_BRANCHES = 32,
    MAX_STEPS = 16 * BPF_MAXINSNS,
};

struct value {
    uint32_t bits;
    bool is_known;
};

/* One way through the program. */
struct path {
    uint32_t next;
    struct value a, x, memory[BPF_MEMWORDS];
};

static const struct value unknown = {0, false};

static struct value known(uint32_t bits)
{
    return (struct value){bits, true};
}

bool filter_stays_in_bounds(const struct sock_fprog *program)
{
    for (uint32_t i = 0; i < program->len; i++) {
        const struct sock_filter *step = &program->filter[i];
        uint32_t skipped = 0;
        if (BPF_CLASS(step->code) == BPF_JMP)
            skipped = BPF_OP(step->code) == BPF_JA ? step->k
                      : step->jt > step->jf        ? step->jt
                                                   : step->jf;
        if (BPF_CLASS(step->code) != BPF_RET && skipped >= program->len - i - 1)
            return false;
    }
    return program->len > 0;
}

/* A word of struct seccomp_data, on a little-endian processor. */
static struct value data_at(const struct own_call *call, uint32_t offset)
{
    if (offset == offsetof(struct seccomp_data, nr))
        return known((uint32_t)call->number);
    if (offset == offsetof(struct seccomp_data, arch))
        return known(OWN_ARCHITECTURE);
    const uint32_t start = (uint32_t)offsetof(struct seccomp_data, args) + 8U * call->argument;
    if (call->knows_argument && (offset == start || offset == start + 4))
        return known(offset == start ? call->value : 0);
    return unknown;
}

static struct value load(const struct path *path, const struct sock_filter *step,
                         const struct own_call *call)
{
    switch (BPF_MODE(step->code)) {
    case BPF_ABS:
        return data_at(call, step->k);
    case BPF_IMM:
        return known(step->k);
    case BPF_MEM:
        return path->memory[step->k % BPF_MEMWORDS];
    case BPF_LEN:
        return known(sizeof(struct seccomp_data));
    default:
        return unknown;
    }
}

static struct value calculate(int operation, struct value a, struct value b)
{
    if (operation == BPF_AND && b.is_known && b.bits == 0)
        return b; /* how libseccomp masks the upper half of an argument */
    if (!a.is_known || !b.is_known)
        return unknown;
    switch (operation) {
    case BPF_ADD:
        return known(a.bits + b.bits);
    case BPF_SUB:
        return known(a.bits - b.bits);
    case BPF_MUL:
        return known(a.bits * b.bits);
    case BPF_DIV:
        return b.bits != 0 ? known(a.bits / b.bits) : unknown;
    case BPF_AND:
        return known(a.bits & b.bits);
    case BPF_OR:
        return known(a.bits | b.bits);
    case BPF_XOR:
        return known(a.bits ^ b.bits);
    case BPF_LSH:
        return known(a.bits << b.bits % 32);
    case BPF_RSH:
        return known(a.bits >> b.bits % 32);
    case BPF_NEG:
        return known(-a.bits);
    default:
        return unknown;
    }
}

static bool compare(int operation, uint32_t a, uint32_t b)
{
    return operation == BPF_JEQ   ? a == b
           : operation == BPF_JGT ? a > b
           : operation == BPF_JGE ? a >= b
                                  : (a & b) != 0;
}

static bool is_harmless(struct value verdict, const struct own_call *call)
{
    const uint32_t action = verdict.bits & SECCOMP_RET_ACTION_FULL;
    /* An errno of 0 makes the call seem to have worked. */
    const bool fails = action == SECCOMP_RET_ERRNO && (verdict.bits & SECCOMP_RET_DATA) != 0;
    return verdict.is_known &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG || (fails && call->may_fail));
}

/* For a step that neither jumps nor returns. */
static void execute(struct path *path, const struct sock_filter *step, const struct own_call *call)
{
    switch (BPF_CLASS(step->code)) {
    case BPF_LD:
        path->a = load(path, step, call);
        break;
    case BPF_LDX:
        path->x = load(path, step, call);
        break;
    case BPF_ST:
        path->memory[step->k % BPF_MEMWORDS] = path->a;
        break;
    case BPF_STX:
        path->memory[step->k % BPF_MEMWORDS] = path->x;
        break;
    case BPF_ALU:
        path->a = calculate(BPF_OP(step->code), path->a,
                            BPF_SRC(step->code) == BPF_X ? path->x : known(step->k));
        break;
    default:
        if (BPF_MISCOP(step->code) == BPF_TAX)
            path->x = path->a;
        else
            path->a = path->x;
    }
}

bool filter_allows(const struct sock_fprog *program, const struct own_call *call)
{
    struct path open[MAX_OPEN_BRANCHES];
    size_t open_count = 0;
    struct path path = {.a = known(0), .x = known(0)};
    for (int steps = 0; steps < MAX_STEPS; steps++) {
        const struct sock_filter *step = &program->filter[path.next++];
        const struct value operand = BPF_SRC(step->code) == BPF_X ? path.x : known(step->k);
        if (BPF_CLASS(step->code) == BPF_RET) {
            if (!is_harmless(BPF_RVAL(step->code) == BPF_A ? path.a : known(step->k), call))
                return false;
            if (open_count == 0)
                return true;
            path = open[--open_count];
        } else if (BPF_CLASS(step->code) != BPF_JMP) {
            execute(&path, step, call);
        } else if (BPF_OP(step->code) == BPF_JA) {
            path.next += step->k;
        } else if (path.a.is_known && operand.is_known) {
            path.next +=
                compare(BPF_OP(step->code), path.a.bits, operand.bits) ? step->jt : step->jf;
        } else if (open_count < MAX_OPEN_BRANCHES) {
            /* A list of values goes on where a test fails: taking that last keeps few open. */
            open[open_count] = path;
            open[open_count++].next += step->jf;
            path.next += step->jt;
        } else {
            return false;
        }
    }
    return false;
}
