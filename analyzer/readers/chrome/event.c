#include "analyzer/readers/chrome/event.h"

enum {
    MAX_EXPONENT = 1 << 28 /* above any count of digits */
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
    for (size_t which = 0; which < TEXT_COUNT; which++)
        room += texts[which].size;
    ARRAY_RESERVE(records, records->count + room);
    struct event *event = (struct event *)(records->items + records->count);
    *event = *head;
    uint32_t end = 0;
    for (size_t which = 0; which < TEXT_COUNT; which++) {
        if (texts[which].size > 0)
            memcpy(event->texts + end, texts[which].bytes, texts[which].size);
        end += (uint32_t)texts[which].size;
        event->ends[which] = end;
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

/* The common case, in one pass: nothing but digits, too few to overflow. */
enum {
    SAFE_DIGITS = 15
};

static bool whole_number_of(struct slice text, int64_t *number)
{
    int64_t value = 0;
    for (size_t at = 0; at < text.size; at++) {
        const unsigned digit = (unsigned)text.bytes[at] - '0';
        if (digit > 9)
            return false;
        value = value * 10 + digit;
    }
    *number = value;
    return true;
}

bool nanoseconds_of(struct slice microseconds, int64_t *nanoseconds)
{
    if (microseconds.size == 0)
        return false;
    const char *end = microseconds.bytes + microseconds.size;
    if (microseconds.size <= SAFE_DIGITS && whole_number_of(microseconds, nanoseconds)) {
        *nanoseconds *= 1000;
        return true;
    }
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
