#include "analyzer/readers/chrome/parse/loose.h"

#include "analyzer/readers/chrome/parse/escapes.h"

#include <ctype.h>

struct source {
    struct slice text;
    uint64_t offset;
    bool is_last;
};

static void note(const struct loose *loose, const struct source *source, enum flaw repair)
{
    if (loose->repairs != NULL)
        facts_note(loose->repairs, repair, source->offset + loose->at);
}

static bool is_one_of(char byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte) != NULL;
}

/* One backslash that is no escape shows that the writer escapes none, so the `\n` of `C:\src\new`
 * is no line feed. */
static struct slice decode(struct loose *loose, const struct source *source, struct slice raw)
{
    if (escapes_decode(raw, &loose->decoded))
        return bytes_slice(&loose->decoded);
    note(loose, source, FLAW_BACKSLASH);
    return raw;
}

static bool is_followed_by(struct slice text, size_t at, const char *bytes)
{
    at = json_skip_space(text, at + 1);
    return at < text.size && is_one_of(text.bytes[at], bytes);
}

/* Of a string with backslashes or control bytes. The text's size if its end is not in sight. */
static size_t find_closing_quote(const struct source *source, size_t at)
{
    const struct slice text = source->text;
    size_t first_escaped = 0;
    for (; at < text.size && text.bytes[at] != '"'; at++)
        if (text.bytes[at] == '\\' && at + 1 < text.size && text.bytes[++at] == '"' &&
            first_escaped == 0)
            first_escaped = at;
    if (first_escaped == 0 || !is_followed_by(text, first_escaped, ",:}]") ||
        is_followed_by(text, at, ",:}]"))
        return at;
    /* It is a path such as "C:\src\", unless text that is still to come shows otherwise. */
    return source->is_last || json_skip_space(text, at + 1) < text.size ? first_escaped : text.size;
}

static enum loose_status take_value(struct loose *loose, enum argument_type type,
                                    struct slice value)
{
    loose->expects = LOOSE_COMMA;
    if (loose->handler->take_value != NULL)
        loose->handler->take_value(loose->context, type, value);
    return LOOSE_WHOLE;
}

static enum loose_status take_string(struct loose *loose, const struct source *source)
{
    const struct slice text = source->text;
    const size_t start = loose->at + 1;
    size_t end = start;
    while (end < text.size && text.bytes[end] != '"' && text.bytes[end] != '\\' &&
           (uint8_t)text.bytes[end] >= ' ')
        end++;
    const bool is_plain = end < text.size && text.bytes[end] == '"';
    if (!is_plain && (end = find_closing_quote(source, end)) == text.size)
        return LOOSE_GOES_ON;
    struct slice value = {text.bytes + start, end - start};
    if (!is_plain) {
        size_t at = 0;
        while (at < value.size && (uint8_t)value.bytes[at] >= ' ')
            at++;
        if (at < value.size)
            note(loose, source, FLAW_CONTROL_BYTE);
        value = decode(loose, source, value);
    }
    loose->at = end + 1;
    if (loose->expects != LOOSE_KEY)
        return take_value(loose, ARGUMENT_STRING, value);
    loose->expects = LOOSE_COLON;
    return loose->handler->take_key(loose->context, value) ? LOOSE_WHOLE : LOOSE_STOPPED;
}

static bool skip_digits(struct slice word, size_t *at)
{
    const size_t start = *at;
    while (*at < word.size && word.bytes[*at] >= '0' && word.bytes[*at] <= '9')
        ++*at;
    return *at > start;
}

static bool skip_one_of(struct slice word, size_t *at, const char *bytes)
{
    const bool is_there = *at < word.size && is_one_of(word.bytes[*at], bytes);
    *at += is_there;
    return is_there;
}

static bool is_json_number(struct slice word)
{
    size_t at = word.bytes[0] == '-';
    if (!skip_digits(word, &at) || (skip_one_of(word, &at, ".") && !skip_digits(word, &at)))
        return false;
    if (!skip_one_of(word, &at, "eE"))
        return at == word.size;
    skip_one_of(word, &at, "+-");
    return skip_digits(word, &at) && at == word.size;
}

/* Such as NaN, -Infinity, inf, -nan(ind), .5, 0x1f and Microsoft's 1.#INF. */
static bool is_printed_number(struct slice word)
{
    char copy[64];
    char *end = NULL;
    if (word.size >= sizeof copy)
        return false;
    *(char *)mempcpy(copy, word.bytes, word.size) = '\0';
    (void)strtod(copy, &end);
    return end == copy + word.size || (end > copy && *end == '#');
}

static bool is_in_word(char byte)
{
    return isalnum((uint8_t)byte) || (byte != ',' && is_one_of(byte, "+-.#()"));
}

static enum loose_status take_word(struct loose *loose, const struct source *source)
{
    const struct slice rest = slice_from(source->text, loose->at);
    struct slice word = {rest.bytes, 0};
    while (word.size < rest.size && is_in_word(word.bytes[word.size]))
        word.size++;
    if (word.size == rest.size)
        return LOOSE_GOES_ON;
    const bool is_null = slice_equals(word, SLICE("null"));
    const bool is_true = slice_equals(word, SLICE("true"));
    const bool is_number = !is_null && !is_true && !slice_equals(word, SLICE("false"));
    if (is_number && (word.size == 0 || !is_json_number(word))) {
        if (word.size == 0 || !is_printed_number(word))
            return LOOSE_MALFORMED;
        note(loose, source, FLAW_LOOSE_NUMBER);
    }
    loose->at += word.size;
    if (is_number)
        return take_value(loose, ARGUMENT_NUMBER, word);
    if (is_null)
        return take_value(loose, ARGUMENT_NULL, SLICE(""));
    return take_value(loose, ARGUMENT_BOOLEAN, is_true ? SLICE("1") : SLICE("0"));
}

static enum loose_status take_opening(struct loose *loose, bool is_array)
{
    if (loose->depth == CHROME_MAX_NESTING)
        return LOOSE_TOO_DEEP;
    loose->is_array[++loose->depth] = is_array;
    loose->expects = is_array ? LOOSE_VALUE : LOOSE_KEY;
    loose->at++;
    return loose->handler->enter(loose->context, is_array) ? LOOSE_WHOLE : LOOSE_STOPPED;
}

/* A comma or a closing bracket. Commas may be spare. */
static enum loose_status take_delimiter(struct loose *loose, char byte)
{
    const bool in_array = loose->is_array[loose->depth];
    const enum loose_expectation element = in_array ? LOOSE_VALUE : LOOSE_KEY;
    if (loose->depth == 0 || (loose->expects != LOOSE_COMMA && loose->expects != element) ||
        byte == (in_array ? '}' : ']'))
        return LOOSE_MALFORMED;
    loose->at++;
    loose->expects = byte == ',' ? element : LOOSE_COMMA;
    if (byte == ',')
        return LOOSE_WHOLE;
    loose->depth--;
    if (loose->handler->leave != NULL)
        loose->handler->leave(loose->context);
    return LOOSE_WHOLE;
}

/* Here and above, LOOSE_WHOLE is said of the token. */
static enum loose_status take_token(struct loose *loose, const struct source *source)
{
    const char byte = source->text.bytes[loose->at];
    if (byte == ',' || byte == '}' || byte == ']')
        return take_delimiter(loose, byte);
    if (byte == ':' && loose->expects == LOOSE_COLON) {
        loose->at++;
        loose->expects = LOOSE_VALUE;
        return LOOSE_WHOLE;
    }
    if (byte == '"' && (loose->expects == LOOSE_VALUE || loose->expects == LOOSE_KEY))
        return take_string(loose, source);
    if (loose->expects != LOOSE_VALUE)
        return LOOSE_MALFORMED;
    return byte == '{' || byte == '[' ? take_opening(loose, byte == '[') : take_word(loose, source);
}

enum loose_status loose_parse(struct loose *loose, struct slice text, uint64_t offset, bool is_last)
{
    const struct source source = {text, offset, is_last};
    if (loose->depth == 0)
        loose->expects = LOOSE_VALUE;
    for (loose->at = 0; (loose->at = json_skip_space(text, loose->at)) < text.size;) {
        const enum loose_status status = take_token(loose, &source);
        if (status != LOOSE_WHOLE || loose->depth == 0)
            return status;
    }
    return LOOSE_GOES_ON;
}

void loose_free(struct loose *loose)
{
    ARRAY_FREE(&loose->decoded);
}
