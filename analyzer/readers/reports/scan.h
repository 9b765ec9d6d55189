/* Reads the parts of a line. A function that returns true has moved `*at` past its part; one that
 * returns false has not moved it. */
#ifndef ANALYZER_READERS_REPORTS_SCAN_H
#define ANALYZER_READERS_REPORTS_SCAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    NS_PER_MILLISECOND = 1000000,
    NS_PER_SECOND = 1000000000,
};

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool starts_with(const char *text, const char *start)
{
    return *text == *start && strncmp(text, start, strlen(start)) == 0;
}

static inline const char *after_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

/* As strstr(), but far quicker on short lines if the byte `rare` of `sought` is seldom in them. */
static inline const char *scan_find(const char *text, const char *sought, char rare)
{
    const size_t before = (size_t)(strchr(sought, rare) - sought);
    for (const char *at = text; (at = strchr(at, rare)) != NULL; at++)
        if ((size_t)(at - text) >= before && starts_with(at - before, sought))
            return at - before;
    return NULL;
}

void trim_end(char *text);

static inline bool scan_text(const char **at, const char *text)
{
    if (!starts_with(*at, text))
        return false;
    *at += strlen(text);
    return true;
}

/* The same after any blanks. */
static inline bool scan_word(const char **at, const char *word)
{
    const char *next = after_blanks(*at);
    if (!scan_text(&next, word))
        return false;
    *at = next;
    return true;
}

/* These skip blanks first, and refuse a sign and a value past MAX_AMOUNT. A decimal may have a
 * fraction and an exponent; it is multiplied by `unit` and rounded. */
#define MAX_AMOUNT (INT64_MAX / 2)
bool scan_integer(const char **at, int64_t *value);
bool scan_decimal(const char **at, int64_t unit, int64_t *value);

/* A decimal and one of the `suffixes`, which ends with NULL. Each is 1024 times the one before. */
bool scan_size(const char **at, const char *const *suffixes, int64_t *bytes);

/* "( 12.5%)" */
bool scan_percentage(const char **at);

#endif
