#include "analyzer/model/selection.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/shell.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const selection_part_names[SELECTION_PARTS] = {
    [SELECT_SINCE] = "since",   [SELECT_UNTIL] = "until", [SELECT_PROCESS] = "process",
    [SELECT_THREAD] = "thread", [SELECT_IN] = "in",       [SELECT_FOCUS] = "focus",
    [SELECT_HIDE] = "hide",
};

void selection_assign(struct selection *owner, struct selection selection)
{
    /* The new one may point into the old. */
    for (int part = 0; part < SELECTION_PARTS; part++)
        if (selection.of[part] != NULL)
            selection.of[part] = memory_format("%s", selection.of[part]);
    for (int part = 0; part < SELECTION_PARTS; part++)
        free((void *)owner->of[part]);
    *owner = selection;
}

bool selection_is_set(const struct selection *selection)
{
    for (int part = 0; part < SELECTION_PARTS; part++)
        if (selection->of[part] != NULL)
            return true;
    return false;
}

int64_t selection_id(const char *text)
{
    return text[strspn(text, "0123456789")] == '\0' ? strtoimax(text, NULL, 10) : -1;
}

bool selection_compile(const struct selection *selection, enum selection_part part, regex_t *regex,
                       struct error *error)
{
    const int failure = regcomp(regex, selection->of[part], REG_EXTENDED | REG_NOSUB);
    if (failure == 0)
        return true;
    char cause[128];
    regerror(failure, regex, cause, sizeof cause);
    return error_set(error, "--%s takes a regular expression, not '%s': %s",
                     selection_part_names[part], selection->of[part], cause);
}

static bool check_part(const struct selection *selection, enum selection_part part,
                       struct moment *moments, struct error *error)
{
    const char *text = selection->of[part];
    if (*text == '\0')
        return error_set(error, "--%s needs a value", selection_part_names[part]);
    if (part <= SELECT_UNTIL)
        return moment_parse(text, &moments[part]) ||
               error_set(error,
                         "--%s takes an offset such as 90s or -5s, or a clock time such as "
                         "05:28:45.251 or 2024-05-17T05:28:45Z, not '%s'",
                         selection_part_names[part], text);
    if (part == SELECT_IN)
        return true;
    regex_t regex;
    if (!selection_compile(selection, part, &regex, error))
        return false;
    regfree(&regex);
    return true;
}

bool selection_check(const struct selection *selection, struct error *error)
{
    struct moment moments[SELECT_UNTIL + 1];
    for (enum selection_part part = 0; part < SELECTION_PARTS; part++)
        if (selection->of[part] != NULL && !check_part(selection, part, moments, error))
            return false;
    return true;
}

char *selection_words(const struct selection *selection)
{
    char options[SELECTION_PARTS][sizeof "--process"];
    const char *words[2 * SELECTION_PARTS];
    size_t count = 0;
    for (int part = 0; part < SELECTION_PARTS; part++) {
        if (selection->of[part] == NULL)
            continue;
        snprintf(options[part], sizeof options[part], "--%.7s", selection_part_names[part]);
        words[count++] = options[part];
        words[count++] = selection->of[part];
    }
    return count > 0 ? shell_join(words, count) : memory_copy_text("", 0);
}

char *selection_escaped(const char *name)
{
    char *pattern = memory_zeroed(2 * strlen(name) + 1, 1);
    char *end = pattern;
    for (; *name != '\0'; name++) {
        if (strchr("\\^$.|?*+()[{", *name) != NULL)
            *end++ = '\\';
        *end++ = *name;
    }
    return pattern;
}
