#include "analyzer/diff/names.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/ascii.h"
#include "analyzer/symbols/demangle/filter.h"

#include <string.h>

enum {
    RUST_HASH_DIGITS = 16,
    SHORTEST_STAMP = 2,
    SHORTEST_CRATE_HASH = 12, /* it is printed without leading zeros */
};

static char *demangled(const char *text)
{
    char *plain = NULL;
    size_t size;
    FILE *out =
        strcasestr(text, "caml") || strchr(text, '?') || strstr(text, "_R") || strstr(text, "_Z")
            ? open_memstream(&plain, &size)
            : NULL;
    if (!out)
        return memory_format("%s", text);
    struct symbol_filter *filter = filter_new(NULL, out);
    filter_write(filter, text, strlen(text));
    filter_end_text(filter);
    filter_free(filter);
    fclose(out);
    return plain ? plain : memory_format("%s", text);
}

/* The size of `opening`, from `least` to `most` digits and `closing` at the text's start, or 0. */
static size_t marked_size(const char *text, const char *opening, size_t least, size_t most,
                          const char *closing)
{
    if (strncmp(text, opening, strlen(opening)) != 0)
        return 0;
    const char *digits = text + strlen(opening);
    const size_t count = strspn(digits, "0123456789abcdef");
    if (count < least || count > most || ISALNUM(digits[count]) ||
        strncmp(digits + count, closing, strlen(closing)) != 0)
        return 0;
    return strlen(opening) + count + strlen(closing);
}

static bool is_in_identifier(char byte)
{
    return ISIDNUM(byte) || byte == '\'';
}

/* `area/277`, as OCaml prints an identifier. A route, a file or `HTTP/2` has no stamp. */
static size_t identifier_stamp_size(const char *start, const char *slash)
{
    const char *word = slash;
    while (word > start && (is_in_identifier(word[-1]) || word[-1] == '.'))
        word--;
    const char *end = slash + 1 + strspn(slash + 1, "0123456789");
    const bool is_stamp = ISIDST(*word) && (word == start || strchr(" (", word[-1])) &&
                          end - slash > SHORTEST_STAMP && slash[1] != '0' && strchr(" ),", *end);
    return is_stamp ? (size_t)(end - slash) : 0;
}

/* `app.1a2b3c4d5e6f7081-cgu.0`, one of rustc's code generation units. */
static size_t unit_hash_size(const char *text)
{
    static const char unit[] = "-cgu.";
    const size_t size = marked_size(text, ".", SHORTEST_CRATE_HASH, RUST_HASH_DIGITS, unit);
    return size ? size - strlen(unit) : 0;
}

static size_t hash_size(const char *start, const char *text)
{
    switch (*text) {
    case '/':
        return identifier_stamp_size(start, text);
    case ':': /* a legacy Rust symbol that another tool demangled */
        return marked_size(text, "::h", RUST_HASH_DIGITS, RUST_HASH_DIGITS, "");
    case '[': /* a crate in a v0 one */
        return marked_size(text, "[", SHORTEST_CRATE_HASH, RUST_HASH_DIGITS, "]");
    case '-': /* a file that cargo made */
        return marked_size(text, "-", RUST_HASH_DIGITS, RUST_HASH_DIGITS, "");
    case '.': { /* a local function that LLVM exported, or a unit */
        const size_t size = marked_size(text, ".llvm.", 1, SIZE_MAX, "");
        return size ? size : unit_hash_size(text);
    }
    default:
        return 0;
    }
}

char *name_without_stamps(const char *text)
{
    char *plain = demangled(text);
    char *name = memory_zeroed(strlen(plain) + 1, 1);
    char *out = name;
    for (const char *in = plain; *in;) {
        const size_t hash = in > plain ? hash_size(plain, in) : 0;
        if (hash)
            in += hash;
        else
            *out++ = *in++;
    }
    free(plain);
    return name;
}
