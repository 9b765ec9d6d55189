#include "analyzer/symbols/demangle/ocaml_name.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/ascii.h"

#include <string.h>

static const char HEX_DIGITS[] = "0123456789abcdef";

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool ends_with(const char *text, size_t size, const char *suffix)
{
    const size_t length = strlen(suffix);
    return size >= length && memcmp(text + size - length, suffix, length) == 0;
}

size_t ocaml_stamp_size(const char *text, size_t size)
{
    size_t start = size;
    while (start && ISDIGIT(text[start - 1]))
        start--;
    return start < size && start > 1 && text[start - 1] == '_' ? size - start + 1 : 0;
}

/* Flambda 2, which OxCaml uses, ends a function's code in "_STAMP_STAMP_code". */
static size_t stamps_size(const char *text, size_t size)
{
    static const char code[] = "_code";
    if (!ends_with(text, size, code))
        return ocaml_stamp_size(text, size);
    size_t rest = size - strlen(code);
    const size_t last = ocaml_stamp_size(text, rest);
    rest -= last;
    return last > 0 ? size - rest + ocaml_stamp_size(text, rest) : 0;
}

char ocaml_escaped_byte(const char *digits)
{
    if (!is_one_of(digits[0], HEX_DIGITS + 2) || !is_one_of(digits[1], HEX_DIGITS))
        return 0;
    return (char)strtol((const char[]){digits[0], digits[1], 0}, NULL, 16);
}

bool ocaml_is_symbol(const char *text, size_t size)
{
    return size > 4 && memcmp(text, "caml", 4) == 0 && ISUPPER(text[4]);
}

/* An escape is $xx, or $$xx where a dollar separates. Returns the end of what it wrote. */
static char *copy_unescaped(char *out, const char *text, const char *end)
{
    while (text < end) {
        const char *digits = text + (end - text > 3 && text[1] == '$' ? 2 : 1);
        if (*text == '$' && end - digits >= 2 && ocaml_escaped_byte(digits) != 0) {
            *out++ = ocaml_escaped_byte(digits);
            text = digits + 2;
        } else {
            *out++ = *text++;
        }
    }
    return out;
}

char *ocaml_unescape(const char *symbol)
{
    const size_t size = strlen(symbol);
    char *plain = memory_zeroed(size + 1, 1);
    copy_unescaped(plain, symbol, symbol + size);
    return plain;
}

static size_t separator_size(const char *text)
{
    /* dune names a library's table of aliases Lib__, so these underscores end a unit's name. */
    if (strncmp(text, "__", 2) == 0)
        return !text[2] || (text[2] == '.' && ISALNUM(text[3])) ? 0 : 2;
    return *text == '.' || (*text == '$' && strncmp(text, "$27", 3) != 0);
}

/* The separator that ends the module's name at `text`, or NULL if it is the last component. */
static const char *module_end(const char *text)
{
    static const char dune_executable[] = "Dune__exe";
    if (!ISUPPER(*text))
        return NULL;
    if (strncmp(text, dune_executable, sizeof dune_executable - 1) == 0)
        text += sizeof dune_executable - 1;
    while (*text && !separator_size(text))
        text++;
    return *text ? text : NULL;
}

static bool needs_no_stamp(const char *name)
{
    static const char *const parts[] = {"entry",    "frametable", "gc_roots", "code_begin",
                                        "code_end", "data_begin", "data_end"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcmp(name, parts[i]) == 0)
            return true;
    return ISUPPER(*name) || (*name && !name[strspn(name, "0123456789")]) ||
           ends_with(name, strlen(name), "_closure");
}

char *ocaml_demangle(const char *symbol)
{
    const size_t size = strlen(symbol);
    if (!ocaml_is_symbol(symbol, size))
        return NULL;
    char *name = memory_zeroed(size, 1);
    char *out = name;
    const char *rest = symbol + 4;
    for (const char *end; (end = module_end(rest)); rest = end + separator_size(end)) {
        out = copy_unescaped(out, rest, end);
        *out++ = '.';
    }
    const size_t stamp = out == name ? 0 : stamps_size(rest, strlen(rest));
    if (!stamp && !needs_no_stamp(rest)) {
        free(name);
        return NULL;
    }
    copy_unescaped(out, rest, symbol + size - stamp);
    return name;
}

static bool may_start_operator(const char *text, size_t word)
{
    static const char *const endings[] = {"__", ".", "$", "__let", ".let", "__and", ".and"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(text, word, endings[i]))
            return true;
    return false;
}

size_t ocaml_symbol_size(const char *text, size_t word, size_t size)
{
    enum {
        LONGEST_TAIL = 256
    };
    if (size > word + LONGEST_TAIL)
        size = word + LONGEST_TAIL;
    size_t end = word;
    if (may_start_operator(text, word))
        while (end < size && is_one_of(text[end], "!$%&*+-./:<=>?@^|~#()[]{};"))
            end++;
    while (end < size && (ISIDNUM(text[end]) || text[end] == '\''))
        end++;
    while (end > word && text[end - 1] == '\'')
        end--;
    return stamps_size(text + word - 1, end - word + 1) ? end : word;
}
