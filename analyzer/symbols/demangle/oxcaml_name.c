/* The grammar is that of OxCaml's utils/structured_mangling.ml, in two generations. The first names
 * an anonymous scope by its place and appends stamps; the second numbers it, and has stamps as
 * items. */
#include "analyzer/symbols/demangle/oxcaml_name.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/ascii.h"
#include "analyzer/symbols/demangle/ocaml_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NESTING = 16
};

struct parser {
    const char *at;
    const char *end;
    FILE *out;
    bool needs_dot;
};

static size_t digits_size(const char *text)
{
    return strspn(text, "0123456789");
}

/* Runs of a position in base 26 and the bytes to insert there in hex, "_", and the other bytes. */
static char *unescaped(const char *text)
{
    const char *separator = strchr(text, '_');
    if (separator == NULL)
        return NULL;
    const char *plain = separator + 1;
    size_t left = strlen(plain);
    char *name = memory_zeroed(strlen(text), 1);
    char *to = name;
    while (ISUPPER(*text)) {
        size_t position = 0;
        for (; ISUPPER(*text) && position <= left; text++)
            position = position * 26 + (size_t)(*text - 'A');
        if (position > left) {
            free(name);
            return NULL;
        }
        to = mempcpy(to, plain, position);
        plain += position;
        left -= position;
        for (; ocaml_escaped_byte(text) != 0; text += 2)
            *to++ = ocaml_escaped_byte(text);
    }
    memcpy(to, plain, left + 1);
    if (*text == '_')
        return name;
    free(name);
    return NULL;
}

/* An optional "u" for escapes, a length, and that many bytes. To be freed; or NULL. */
static char *take_identifier(struct parser *parser)
{
    const bool has_escapes = *parser->at == 'u';
    const char *digits = parser->at + has_escapes;
    const char *start = digits + digits_size(digits);
    const size_t size = start > digits ? strtoul(digits, NULL, 10) : 0;
    if (size == 0 || size > (size_t)(parser->end - start))
        return NULL;
    parser->at = start + size;
    char *text = memory_copy_text(start, size);
    if (!has_escapes)
        return text;
    char *name = unescaped(text);
    free(text);
    return name;
}

/* Digits and "_". A further digit would make them the length of "_LINE_COLUMN". */
static bool take_number(struct parser *parser, size_t *number)
{
    const char *end = parser->at + digits_size(parser->at);
    if (end == parser->at || *end != '_' || ISDIGIT(end[1]))
        return false;
    *number = strtoul(parser->at, NULL, 10);
    parser->at = end + 1;
    return true;
}

static void print_name(struct parser *parser, char tag, const char *name)
{
    /* "Stdlib__List" reads as in a flat symbol. */
    char *flat = tag == 'U' ? memory_format("caml%s", name) : NULL;
    char *unit = flat != NULL ? ocaml_demangle(flat) : NULL;
    size_t size = strlen(name);
    /* Of a function's two stamps, the first is inside its name. */
    if (tag == 'F' && *parser->at == '_' &&
        strcmp(parser->at + 1 + digits_size(parser->at + 1), "_code") == 0)
        size -= ocaml_stamp_size(name, size);
    if (unit != NULL)
        fputs(unit, parser->out);
    else
        fwrite(name, 1, size, parser->out);
    free(unit);
    free(flat);
}

static bool take_name(struct parser *parser, char tag)
{
    char *name = take_identifier(parser);
    if (name == NULL)
        return false;
    print_name(parser, tag, name);
    free(name);
    return true;
}

/* "FILE_LINE_COLUMN" */
static bool take_place(struct parser *parser, const char *kind)
{
    char *place = take_identifier(parser);
    bool is_place = place != NULL;
    for (int field = 0; field < 2 && is_place; field++) {
        char *separator = strrchr(place, '_');
        is_place = separator != NULL;
        if (is_place)
            *separator = ':';
    }
    if (is_place)
        fprintf(parser->out, "%s(%s)", kind, place);
    free(place);
    return is_place;
}

static bool take_anonymous(struct parser *parser, const char *kind)
{
    size_t ordinal;
    if (!take_number(parser, &ordinal))
        return take_place(parser, kind);
    fprintf(parser->out, "%s_{%zu}", kind, ordinal);
    return true;
}

static bool take_item(struct parser *parser, int nesting);

/* A count of items, which name the function that is applied. */
static bool take_partial(struct parser *parser, int nesting) /* NOLINT(misc-no-recursion) */
{
    size_t count;
    if (!take_number(parser, &count))
        return take_place(parser, "partial");
    fputs(count > 0 ? "partial{" : "partial{?", parser->out);
    parser->needs_dot = false;
    for (; count > 0; count--)
        if (nesting == MAX_NESTING || !take_item(parser, nesting + 1))
            return false;
    parser->needs_dot = true;
    fputc('}', parser->out);
    return true;
}

static bool take_item(struct parser *parser, int nesting) /* NOLINT(misc-no-recursion) */
{
    if (parser->at == parser->end)
        return false;
    const char tag = *parser->at++;
    size_t stamp;
    if (tag == 'D')
        return take_number(parser, &stamp);
    if (parser->needs_dot)
        fputc('.', parser->out);
    parser->needs_dot = true;
    switch (tag) {
    case 'U': /* unit */
    case 'M': /* module */
    case 'O': /* class */
    case 'F': /* function */
        return take_name(parser, tag);
    case 'L':
        return take_anonymous(parser, "fn");
    case 'S':
        return take_anonymous(parser, "mod");
    case 'Z':
        return take_anonymous(parser, "lazy");
    case 'P':
        return take_partial(parser, nesting);
    case 'I':
        return fputs("<specialization_of>", parser->out) >= 0;
    default:
        return false;
    }
}

static bool are_stamps(const char *text)
{
    while (*text == '_' && ISDIGIT(text[1]))
        text += 1 + digits_size(text + 1);
    return *text == '\0' || strcmp(text, "_code") == 0;
}

char *oxcaml_demangle(const char *symbol)
{
    char *name = NULL;
    size_t size = 0;
    struct parser parser = {.at = symbol + strlen(OXCAML_PREFIX),
                            .end = symbol + strlen(symbol),
                            .out = memory_checked(open_memstream(&name, &size))};
    bool is_valid = *parser.at == 'U';
    while (is_valid && !are_stamps(parser.at))
        is_valid = take_item(&parser, 0);
    if (fclose(parser.out) == 0 && is_valid)
        return name;
    free(name);
    return NULL;
}
