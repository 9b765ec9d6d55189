#include "analyzer/base/text/brackets.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/ascii.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool is_one_of(char byte, const char *set)
{
    return byte != '\0' && strchr(set, byte) != NULL;
}

static bool is_word_byte(char byte)
{
    return ISIDNUM(byte) || byte == '$' || (byte & 0x80) != 0;
}

/* The size of the first of the prefixes that the text has; else 0. The list ends with NULL. */
static size_t prefix_size(const char *text, const char *const *prefixes)
{
    for (; *prefixes != NULL; prefixes++)
        if (**prefixes == *text && strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return strlen(*prefixes);
    return 0;
}

/* Of what follows the word "operator". */
static size_t sign_size(const char *sign)
{
    static const char *const signs[] = {"()", "[]", "<=>", "<<=", ">>=", "->*", "->",
                                        "<<", ">>", "<=",  ">=",  "<",   ">",   NULL};
    static const char *const unnamed_types[] = {"(lambda ", "(anonymous ", "(unnamed ", NULL};
    /* clang puts no space between operator< and its arguments. */
    if (strncmp(sign, "<<", 2) == 0 && (is_word_byte(sign[2]) || is_one_of(sign[2], "'-&") ||
                                        prefix_size(sign + 2, unnamed_types)))
        return 1;
    const size_t size = prefix_size(sign, signs);
    /* In "a<&operator>>::b", the last one ends the list. */
    if (size > 1 && sign[size - 1] == '>' && sign[size] == ':')
        return size - 1;
    return size > 0 ? size : strspn(sign, "+-*/%^&|~!=,");
}

/* Of 'x', '\n' or "text"; else 0. */
static size_t literal_size(const char *at)
{
    enum {
        LONGEST_CHARACTER = sizeof "'\\U00000000"
    };
    const size_t most = *at == '"' ? SIZE_MAX : at[1] == '\\' ? LONGEST_CHARACTER : 3;
    for (size_t size = 1; size < most && at[size] != '\0'; size++) {
        if (at[size] == *at)
            return size + 1;
        size += at[size] == '\\' && at[size + 1] != '\0';
    }
    return 0;
}

static size_t word_size(const char *at)
{
    static const char *const encodings[] = {"L'", "u'", "U'", "u8'", NULL};
    size_t size = 0;
    while (is_word_byte(at[size]))
        size++;
    if (size == strlen("operator") && memcmp(at, "operator", size) == 0)
        return size + sign_size(at + size);
    /* This quote ends 'lambda' or Microsoft's `anonymous namespace'. */
    return size + (at[size] == '\'' && prefix_size(at, encodings) == 0);
}

size_t name_token_size(const char *at)
{
    if (is_word_byte(*at))
        return word_size(at);
    if (*at == '\'' || *at == '"') {
        const size_t size = literal_size(at);
        return size > 0 ? size : 1;
    }
    /* No string begins at \", so at most one is searched to the text's end. */
    return (*at == '-' && at[1] == '>') || (*at == '\\' && is_one_of(at[1], "\"\\")) ? 2 : 1;
}

/* A place in a name, and what stands before it. */
struct scan {
    const char *at;
    const char *last; /* the last token but spaces */
    bool is_spaced;   /* whether spaces follow that */
};

static void advance(struct scan *scan, size_t size)
{
    scan->is_spaced = *scan->at == ' ';
    if (!scan->is_spaced)
        scan->last = scan->at;
    scan->at += size;
}

/* ']' ends a name's tag, as in f[abi:cxx11]<int>. */
static bool follows_name(const struct scan *scan)
{
    if (scan->is_spaced) /* operator< <int> */
        return strncmp(scan->last, "operator", strlen("operator")) == 0 &&
               !is_word_byte(scan->last[strlen("operator")]);
    return (is_word_byte(*scan->last) && !ISDIGIT(*scan->last)) || *scan->last == ']';
}

/* Whether the '<' at the scan compares or shifts: "N < 3", "1<<N", "(1)<(2)", but not "f<<T as". */
static bool is_less(const struct scan *scan)
{
    const char *at = scan->at;
    if (at[1] == '=' || (at[1] == '<' && (ISDIGIT(at[2]) || is_one_of(at[2], " (="))))
        return true;
    if (follows_name(scan))
        return scan->is_spaced && at[1] == ' ';
    return at[1] == ' ' || ISDIGIT(*scan->last) || is_one_of(*scan->last, ")}'");
}

/* The same for '>': "N > 3", "N>=3", "(8)>>(1)", but not "a<b<c> > f()". */
static bool is_greater(const struct scan *scan, size_t depth)
{
    const char *next = scan->at + (scan->at[1] == '>' ? 2 : 1);
    if (*next == '=' && next[1] != '=')
        return true;
    if (scan->is_spaced && *next == ' ' && *scan->last != '>')
        return true;
    return is_word_byte(*next) || (*next == '(' && next - scan->at > (ptrdiff_t)depth);
}

/* Angles are not counted inside other brackets, since that is where comparisons are put. If they
 * do not add up, as in "f<a<b>::g", the last '>' is taken for the partner, and `is_sure` is false.
 */
static size_t measure(const char *start, bool *is_sure)
{
    size_t angles = *start == '<';
    size_t others = *start != '<';
    size_t guess = 0;
    struct scan scan = {.at = start + 1, .last = start};
    while (*scan.at != '\0' && (angles > 0 || others > 0)) {
        const char byte = *scan.at;
        size_t size = name_token_size(scan.at);
        if (byte == '(' || byte == '[' || byte == '{') {
            others++;
        } else if (byte == ')' || byte == ']' || byte == '}') {
            if (others == 0)
                break;
            others--;
        } else if (others == 0 && (byte == '<' || byte == '>')) {
            if (byte == '<' ? is_less(&scan) : is_greater(&scan, angles))
                size += scan.at[1] == byte;
            else
                angles = byte == '<' ? angles + 1 : angles - 1;
        }
        advance(&scan, size);
        if (others == 0 && scan.at[-1] == '>')
            guess = (size_t)(scan.at - start);
    }
    *is_sure = angles == 0 && others == 0;
    return *is_sure ? (size_t)(scan.at - start) : guess;
}

size_t brackets_size(const char *at)
{
    bool is_sure;
    return measure(at, &is_sure);
}

/* Brackets that are a name themselves stay: "::<lambda_1>", and Rust's "<T as Trait>::f". */
static bool starts_arguments(const struct scan *scan)
{
    static const char *const names[] = {"<lambda", "<unnamed", "<anonymous", "<impl ", NULL};
    const bool follows_scope = *scan->last == ':' && !scan->is_spaced;
    return *scan->at == '<' && !is_less(scan) &&
           (follows_name(scan) || (follows_scope && prefix_size(scan->at, names) == 0));
}

char *without_arguments(const char *name)
{
    /* Each list that does not add up may cost a search to the name's end. */
    enum {
        MAX_GUESSES = 8
    };
    static const char omitted[] = "<$>";
    if (strchr(name, '<') == NULL)
        return NULL;
    char *result = memory_resize(NULL, strlen(name) + 1, 2); /* "<>" grows */
    char *to = result;
    bool has_list = false;
    int guesses = 0;
    for (struct scan scan = {.at = name, .last = ""}; *scan.at != '\0';) {
        bool is_sure = true;
        const size_t list =
            guesses < MAX_GUESSES && starts_arguments(&scan) ? measure(scan.at, &is_sure) : 0;
        const size_t size = list > 0 ? list : name_token_size(scan.at);
        to = list > 0 ? mempcpy(to, omitted, strlen(omitted)) : mempcpy(to, scan.at, size);
        has_list |= list > 0;
        guesses += !is_sure;
        advance(&scan, size);
    }
    *to = '\0';
    if (has_list)
        return result;
    free(result);
    return NULL;
}
