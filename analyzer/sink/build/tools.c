#include "analyzer/sink/build/tools.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/path.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Lists of words, with spaces between. */
static const char runners[] = "make gmake bmake ninja samu cargo";
static const char wrappers[] = "ccache sccache distcc icecc";
static const char archivers[] = "ar ranlib";
static const char makers[] = "gcc g++ cc c++ clang clang++ cc1 cc1plus cc1obj lto1 gfortran f951 "
                             "icx icpx nvcc tcc rustc ocamlc ocamlopt ghc as nasm yasm "
                             "ld lld mold gold collect2";
static const char source_endings[] = "c cc cp cpp cxx c++ C cppm ixx i ii m mm cu s S sx asm "
                                     "h hh hpp hxx f F f90 F90 rs ml mli hs ll bc";
static const char archive_endings[] = "a lib rlib";
/* Their values may look like sources. */
static const char options_with_values[] = "-include -imacros -MF -MT -MQ -D -I -L -dumpbase "
                                          "-dumpbase-ext -main-file-name -soname -h";

static bool is_among(const char *word, size_t size, const char *list)
{
    for (const char *at = list; *at != '\0'; at += strspn(at, " ")) {
        const size_t listed = strcspn(at, " ");
        if (listed == size && memcmp(at, word, size) == 0)
            return true;
        at += listed;
    }
    return false;
}

/* Without a target before it or a version after it: x86_64-linux-gnu-gcc-12, ld.gold. */
static bool is_program(const char *path, const char *list)
{
    const char *base = path_base(path);
    const char *name = base;
    for (const char *dash = strchr(base, '-'); dash != NULL; dash = strchr(dash + 1, '-'))
        if (dash[1] < '0' || dash[1] > '9')
            name = dash + 1;
    return is_among(name, strcspn(name, "-."), list);
}

static bool ends_as(const char *path, const char *endings)
{
    const char *dot = strrchr(path_base(path), '.');
    return dot != NULL && is_among(dot + 1, strlen(dot + 1), endings);
}

static char *plain_copy(const char *path)
{
    return path != NULL ? path_simplify(memory_format("%s", path)) : NULL;
}

struct mentions {
    const char *source, *output, *response_file, *crate, *directory;
    size_t source_count;
};

/* The value of `option VALUE` or `option=VALUE` at `*index`, which then moves to the value. */
static bool take_option(const char *const *words, size_t count, size_t *index, const char *option,
                        const char **value)
{
    const size_t size = strlen(option);
    const char *word = words[*index];
    if (strncmp(word, option, size) != 0)
        return false;
    if (word[size] == '=')
        *value = word + size + 1;
    else if (word[size] == '\0' && *index + 1 < count)
        *value = words[++*index];
    else
        return false;
    return true;
}

static struct mentions find_mentions(const char *const *words, size_t count, bool is_archiver)
{
    struct mentions found = {0};
    for (size_t index = 1; index < count; index++) {
        const char *word = words[index];
        if (*word == '@') {
            found.response_file = word + 1;
        } else if (is_archiver) {
            if (found.output == NULL && ends_as(word, archive_endings))
                found.output = word;
        } else if (*word != '-') {
            if (ends_as(word, source_endings) && found.source_count++ == 0)
                found.source = word;
        } else if (is_among(word, strlen(word), options_with_values)) {
            index++;
        } else if (!take_option(words, count, &index, "-o", &found.output) &&
                   !take_option(words, count, &index, "--output", &found.output) &&
                   !take_option(words, count, &index, "--crate-name", &found.crate) &&
                   !take_option(words, count, &index, "--out-dir", &found.directory) &&
                   word[1] == 'o' && strpbrk(word, "./") != NULL && strchr(word, '=') == NULL) {
            found.output = word + 2;
        }
    }
    return found;
}

/* cargo gives every build script one name, and a directory PACKAGE-HASH. */
static char *crate_name(const struct mentions *found)
{
    const char *package = found->directory != NULL ? path_base(found->directory) : "";
    const char *hash = strrchr(package, '-');
    if (strcmp(found->crate, "___") == 0)
        return memory_format("(cargo's probe of rustc)");
    if (hash == NULL || strncmp(found->crate, "build_script_", strlen("build_script_")) != 0)
        return memory_format("%s", found->crate);
    return memory_format("%.*s (build script)", (int)(hash - package), package);
}

struct tool_use tool_use_of(const char *const *words, size_t count)
{
    for (; count > 1 && is_program(words[0], wrappers); count--)
        words++;
    if (count == 0)
        return (struct tool_use){.kind = TOOL_OTHER};
    const bool is_archiver = is_program(words[0], archivers);
    if (!is_archiver && !is_program(words[0], makers))
        return (struct tool_use){.kind = is_program(words[0], runners) ? TOOL_RUNNER : TOOL_OTHER};
    const struct mentions found = find_mentions(words, count, is_archiver);
    const bool is_of_source = found.source_count == 1 || found.output == NULL;
    return (struct tool_use){
        .kind = TOOL_MAKER,
        .name = found.crate != NULL ? crate_name(&found)
                                    : plain_copy(is_of_source ? found.source : found.output),
        .source = plain_copy(found.source),
        .output = plain_copy(found.output),
        .response_file = plain_copy(found.response_file),
    };
}

void tool_use_free(struct tool_use *use)
{
    free(use->name);
    free(use->source);
    free(use->output);
    free(use->response_file);
}
