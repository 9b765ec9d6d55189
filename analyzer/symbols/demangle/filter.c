#include "analyzer/symbols/demangle/filter.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/ascii.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/symbols/demangle/demangle.h"
#include "analyzer/symbols/demangle/ocaml_name.h"
#include "analyzer/symbols/functions.h"

#include <inttypes.h>
#include <string.h>

enum {
    LOOKAHEAD = 2 * DEMANGLE_MAX_SYMBOL
};

struct symbol_filter {
    FILE *out;
    struct resolver_module *module;
    struct intern_table symbols;                     /* of the module, without OCaml's escapes */
    ARRAY(const struct function_symbol *) functions; /* by symbol; NULL if it names several */
    ARRAY(char) held;
    bool in_long_word;
};

struct symbol_filter *filter_new(struct resolver_module *module, FILE *out)
{
    struct symbol_filter *filter = memory_zeroed(1, sizeof *filter);
    filter->out = out;
    filter->module = module;
    const struct function_symbols all =
        module ? module_functions(module) : (struct function_symbols){0};
    for (size_t i = 0; i < all.count; i++) {
        char *plain = ocaml_unescape(all.items[i].symbol);
        const uint32_t id = intern(&filter->symbols, plain, strlen(plain));
        free(plain);
        if (id > filter->functions.count)
            ARRAY_PUSH(&filter->functions, &all.items[i]);
        else if (filter->functions.items[id - 1] &&
                 filter->functions.items[id - 1]->address != all.items[i].address)
            filter->functions.items[id - 1] = NULL;
    }
    return filter;
}

void filter_free(struct symbol_filter *filter)
{
    intern_free(&filter->symbols);
    ARRAY_FREE(&filter->functions);
    ARRAY_FREE(&filter->held);
    free(filter);
}

static void print_place(struct symbol_filter *filter, const char *symbol)
{
    char *plain = ocaml_unescape(symbol);
    const uint32_t id = intern_find(&filter->symbols, plain, strlen(plain));
    free(plain);
    if (!id || !filter->functions.items[id - 1])
        return;
    const struct source_frame start =
        module_function_start(filter->module, filter->functions.items[id - 1]);
    if (!start.file)
        return;
    fputs(" [", filter->out);
    text_print(filter->out, basename(start.file));
    fprintf(filter->out, ":%" PRIu32 "]", start.line);
}

static bool print_name(struct symbol_filter *filter, const char *text, size_t size)
{
    if (*text != '_' && *text != '?' && !ocaml_is_symbol(text, size))
        return false;
    char *symbol = memory_copy_text(text, size);
    char *name = demangle(symbol);
    const bool found = name != NULL;
    if (found) {
        text_print(filter->out, name);
        print_place(filter, symbol);
    }
    free(name);
    free(symbol);
    return found;
}

static bool is_word_byte(char byte)
{
    return ISIDNUM(byte) || byte == '.' || byte == '$';
}

/* Angles are its own only in pairs, as in <lambda_1>: objdump puts others around a symbol. */
static size_t microsoft_symbol_size(const char *text, size_t size)
{
    size_t end = 0;
    for (bool is_in_angles = false; end < size; end++) {
        const char byte = text[end];
        if (byte == (is_in_angles ? '>' : '<'))
            is_in_angles = !is_in_angles;
        else if (!ISIDNUM(byte) && byte != '?' && byte != '@' && byte != '$' &&
                 !(is_in_angles && byte == '-'))
            break;
    }
    return end;
}

static size_t print_microsoft_symbol(struct symbol_filter *filter, const char *text, size_t size)
{
    size_t word = microsoft_symbol_size(text, size);
    /* After a mere question mark, another kind of symbol may follow. */
    if (word > 1 && memchr(text + 1, '?', word - 1) == NULL && memchr(text, '@', word) == NULL)
        word = 1;
    if (!print_name(filter, text, word))
        fwrite_unlocked(text, 1, word, filter->out);
    return word;
}

/* A colour's final letter must not join the symbol that follows it. */
static size_t escape_size(const char *text, size_t size)
{
    if (size < 3 || text[0] != '\033' || text[1] != '[')
        return 1;
    size_t end = 2;
    while (end < size && (ISDIGIT(text[end]) || text[end] == ';'))
        end++;
    return end < size && ISALPHA(text[end]) ? end + 1 : 1;
}

/* Prints one word or one other byte, and returns how much that was. */
static size_t print_token(struct symbol_filter *filter, const char *text, size_t size)
{
    size_t word = 0;
    if (*text == '?' && !filter->in_long_word)
        return print_microsoft_symbol(filter, text, size);
    if (filter->in_long_word || ISIDNUM(*text))
        while (word < size && is_word_byte(text[word]))
            word++;
    const bool is_long = filter->in_long_word || word > DEMANGLE_MAX_SYMBOL;
    filter->in_long_word = is_long && word == size;
    if (word && !is_long) {
        size_t symbol = ocaml_is_symbol(text, word) ? ocaml_symbol_size(text, word, size) : word;
        while (text[symbol - 1] == '.')
            symbol--;
        if (print_name(filter, text, symbol))
            return symbol;
    }
    const size_t plain = word ? word : escape_size(text, size);
    fwrite_unlocked(text, 1, plain, filter->out);
    return plain;
}

static void print_held(struct symbol_filter *filter, size_t starts_before)
{
    size_t done = 0;
    while (done < starts_before)
        done += print_token(filter, filter->held.items + done, filter->held.count - done);
    filter->held.count -= done;
    if (done)
        memmove(filter->held.items, filter->held.items + done, filter->held.count);
}

void filter_write(struct symbol_filter *filter, const char *text, size_t size)
{
    if (!size)
        return;
    ARRAY_RESERVE(&filter->held, filter->held.count + size);
    memcpy(filter->held.items + filter->held.count, text, size);
    size_t settled = filter->held.count += size;
    while (settled && filter->held.count - settled < LOOKAHEAD &&
           !ISSPACE(filter->held.items[settled - 1]))
        settled--;
    print_held(filter, settled);
}

void filter_end_text(struct symbol_filter *filter)
{
    print_held(filter, filter->held.count);
    filter->in_long_word = false;
}
