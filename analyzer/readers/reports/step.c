#include "analyzer/readers/reports/step.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/readers/reports/prefix.h"
#include "analyzer/readers/reports/scan.h"
#include "analyzer/sink/build/tools.h"

#include <string.h>

/* ninja's "[3/40]" or CMake's "[ 75%]". */
static const char *after_progress(const char *line)
{
    const size_t size = *line == '[' ? strspn(line + 1, " 0123456789/%") : 0;
    return after_blanks(size > 0 && line[size + 1] == ']' ? line + size + 2 : line);
}

/* CMake's and Meson's descriptions. */
static const char *described(const char *at)
{
    static const char *const kinds[] = {" object ", " executable ", " library ", " module ",
                                        " target "};
    if (!starts_with(at, "Building ") && !starts_with(at, "Compiling ") &&
        !starts_with(at, "Linking "))
        return NULL;
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        const char *kind = strstr(at, kinds[index]);
        if (kind != NULL)
            return kind + strlen(kinds[index]);
    }
    return NULL;
}

/* The quiet rules of Automake and Kbuild: "CC  lexer.o", "LD [M]  a.ko". */
static const char *abbreviated(const char *at)
{
    static const char *const tags[] = {"CC ", "CXX ", "CCLD ", "CXXLD ", "LD ", "HOSTCC "};
    for (size_t index = 0; index < COUNT_OF(tags); index++)
        if (starts_with(at, tags[index]))
            return strrchr(at, ' ') + 1;
    return NULL;
}

/* A command as make echoes it, perhaps after others and `&&`. */
static char *commanded(const char *at)
{
    char *text = memory_format("%s", at);
    ARRAY(const char *) words = {0};
    char *name = NULL;
    for (char *rest = text; name == NULL && rest != NULL;) {
        const char *word = strsep(&rest, " ");
        const bool is_joint = strcmp(word, "&&") == 0;
        if (!is_joint && *word != '\0')
            ARRAY_PUSH(&words, word);
        if (!is_joint && rest != NULL)
            continue;
        struct tool_use use = tool_use_of(words.items, words.count);
        name = use.name;
        use.name = NULL;
        tool_use_free(&use);
        words.count = 0;
    }
    ARRAY_FREE(&words);
    free(text);
    return name;
}

static bool has_compiler_option(const char *line)
{
    return scan_find(line, " -c ", '-') != NULL || scan_find(line, " -o ", '-') != NULL;
}

/* Spares most lines the rest. Every description and tag has one of these letters. */
static bool may_be_step(const char *line)
{
    return strchr(line, 'B') != NULL || strchr(line, 'C') != NULL || strchr(line, 'L') != NULL ||
           has_compiler_option(line);
}

const char *step_after_prefix(const char *line)
{
    /* Most rows of reports are indented, and of prefixes only MSBuild's. */
    if ((*line == ' ' && strchr(line, '>') == NULL) || !may_be_step(line))
        return line;
    const char *own = prefix_guess(line, strchr(line, '\0'));
    char *target = own != line ? step_target(own) : NULL;
    const bool is_step = target != NULL;
    free(target);
    return is_step ? own : line;
}

char *step_target(const char *line)
{
    if (!may_be_step(line))
        return NULL;
    const char *at = after_progress(line);
    const char *target = described(at) != NULL ? described(at) : abbreviated(at);
    if (target != NULL)
        return memory_format("%s", target);
    /* cargo: "Compiling serde v1.0.0". */
    if (scan_text(&at, "Compiling ") && starts_with(at + strcspn(at, " "), " v"))
        return memory_copy_text(at, strcspn(at, " "));
    return has_compiler_option(at) ? commanded(at) : NULL;
}
