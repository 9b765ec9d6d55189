#include "analyzer/readers/chrome/event.h"

#include <stddef.h>

enum {
    MAX_EXPONENT = 1 << 28, /* above any count of digits */
    SAFE_DIGITS = 15,
};

struct argument_head {
    uint32_t type;
    uint32_t key_size;
    uint32_t value_size;
};

void event_append(byte_array *records, const struct event *head,
                  const struct slice texts[TEXT_COUNT])
{
    size_t room = sizeof *head + sizeof(uint64_t);
#pragma GCC unroll TEXT_COUNT
    for (size_t which = 0; which < TEXT_COUNT; which++)
        room += texts[which].size;
    ARRAY_RESERVE(records, records->count + room);
    struct event *event = (struct event *)(records->items + records->count);
    memcpy(event, head, offsetof(struct event, ends));
    size_t end = 0;
    /* Each text then has branches of its own, which can be predicted. */
#pragma GCC unroll TEXT_COUNT
    for (size_t which = 0; which < TEXT_COUNT; which++) {
        const struct slice text = texts[which];
        copy_bytes(event->texts + end, text.bytes, text.size);
        end += text.size;
        event->ends[which] = (uint32_t)end;
    }
    records->count += event_size(event);
}

void argument_append(byte_array *arguments, const struct argument *argument)
{
    const struct argument_head head = {argument->type, (uint32_t)argument->key.size,
                                       (uint32_t)argument->value.size};
    bytes_append(arguments, &head, sizeof head);
    bytes_append(arguments, argument->key.bytes, argument->key.size);
    bytes_append(arguments, argument->value.bytes, argument->value.size);
}

bool argument_next(struct slice *arguments, struct argument *argument)
{
    if (arguments->size == 0)
        return false;
    struct argument_head head;
    memcpy(&head, arguments->bytes, sizeof head);
    const char *key = arguments->bytes + sizeof head;
    *argument =
        (struct argument){head.type, {key, head.key_size}, {key + head.key_size, head.value_size}};
    const size_t size = sizeof head + head.key_size + head.value_size;
    *arguments = (struct slice){arguments->bytes + size, arguments->size - size};
    return true;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static const char *skip_sign(const char *at, const char *end)
{
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

static bool exponent_of(const char *at, const char *end, int64_t *exponent)
{
    const char *digits = skip_sign(at + 1, end);
    if ((*at != 'e' && *at != 'E') || digits == end || skip_digits(digits, end) != end)
        return false;
    for (; digits < end && *exponent < MAX_EXPONENT; digits++)
        *exponent = *exponent * 10 + (*digits - '0');
    *exponent = at[1] == '-' ? -*exponent : *exponent;
    return true;
}

/* Returns where they end. */
static inline const char *add_digits(const char *at, const char *end, uint64_t *value)
{
    for (unsigned digit; at < end && (digit = (unsigned)*at - '0') <= 9; at++)
        *value = *value * 10 + digit;
    return at;
}

/* The common case, in one pass: digits that are too few to overflow, and need no rounding. */
static inline bool read_plain(struct slice text, int64_t *nanoseconds)
{
    static const int64_t units[] = {1000, 100, 10, 1}; /* by the count of decimals */
    const char *end = text.bytes + text.size;
    uint64_t value = 0;
    const char *point = add_digits(text.bytes, end, &value);
    size_t decimals = 0;
    if (point < end) {
        decimals = (size_t)(end - point) - 1;
        if (*point != '.' || point == text.bytes || decimals >= COUNT_OF(units) ||
            add_digits(point + 1, end, &value) < end)
            return false;
    }
    if (point - text.bytes > SAFE_DIGITS)
        return false;
    *nanoseconds = (int64_t)value * units[decimals];
    return true;
}

static __attribute__((noinline)) bool read_decimal(struct slice microseconds, int64_t *nanoseconds)
{
    const char *end = microseconds.bytes + microseconds.size;
    const char *at = skip_sign(microseconds.bytes, end);
    const char *point = skip_digits(at, end);
    const char *last = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    int64_t exponent = 0;
    if ((point == at && last - point < 2) || (last < end && !exponent_of(last, end, &exponent)))
        return false;

    int64_t places = point - at + exponent + 3; /* digits down to the nanosecond */
    uint64_t value = 0;
    for (; places > 0 && (at < last || value != 0); places--) {
        at += at == point && at < last;
        if (value > INT64_MAX / 10)
            return false;
        value = value * 10 + (at < last ? (uint64_t)(*at++ - '0') : 0);
    }
    at += at == point && at < last;
    value += places == 0 && at < last && *at >= '5';
    if (value >= INT64_MAX)
        return false;
    *nanoseconds = *microseconds.bytes == '-' ? -(int64_t)value : (int64_t)value;
    return true;
}

bool nanoseconds_of(struct slice microseconds, int64_t *nanoseconds)
{
    return microseconds.size > 0 &&
           (read_plain(microseconds, nanoseconds) || read_decimal(microseconds, nanoseconds));
}
