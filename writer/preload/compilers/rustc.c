/* rustc: it is given -Zself-profile, which is in no hash of its output.
 *
 * A stable rustc takes that option only with RUSTC_BOOTSTRAP. It reads the variable once to judge
 * its options, and again for what it compiles, hashes and prints. So the variable is set for the
 * first reading alone, and is in no environment. */
#include "writer/preload/compilers/compiler.h"

#include "writer/core/notices.h"
#include "writer/preload/preload.h"

#include <errno.h>
#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define OPTION "-Zself-profile="

typedef int main_function(int count, char **arguments, char **environment);
typedef int start_function(main_function *run, int count, char **arguments, void *init, void *fini,
                           void *loader_fini, void *stack_end);

struct options {
    bool only_asks; /* for a version or the like, and compiles nothing */
    bool has_unstable;
    bool has_profile;
    char awaits; /* 'Z' or 'p': the next argument is the value of -Z or --print */
};

static struct {
    start_function *start_main;
    main_function *main;
    int count;
    char **arguments;
    char option[sizeof OPTION + PATH_MAX];
    _Atomic bool owes_bootstrap;
} rustc;

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static void note_argument(struct options *options, const char *argument)
{
    char option = options->awaits;
    const char *value = argument;
    if (option == 0 && matches("-*([gOv])Z*", argument)) {
        option = 'Z';
        value = strchr(argument, 'Z') + 1;
    } else if (option == 0 && matches("--print?(=*)", argument)) {
        option = 'p';
        value = strchrnul(argument, '=');
    }
    options->awaits = *value == '\0' ? option : 0;
    options->has_unstable |= option == 'Z';
    options->has_profile |= option == 'Z' && matches("self[-_]profile?(=*)", value);
    options->only_asks |= option == 'p' ? !matches("?(?(=)@(native-static-libs|link-args)*)", value)
                                        : matches("@(-?(v)V?(v)|--version)", argument);
}

/* It has an argument on each line. A pipe is not read, since rustc would then find it empty. */
static void note_argument_file(struct options *options, const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (file == NULL)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\r\n")] = '\0';
        note_argument(options, line);
    }
    free(line);
    fclose(file);
}

static struct options read_options(const struct compiler_run *run)
{
    struct options options = {.only_asks = run->argument_count < 2};
    for (int i = 1; i < run->argument_count; i++) {
        if (run->arguments[i][0] == '@')
            note_argument_file(&options, run->arguments[i] + 1);
        else
            note_argument(&options, run->arguments[i]);
    }
    return options;
}

/* rustc refuses any other argument. */
static bool is_utf8(const char *text)
{
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    const locale_t before = uselocale(utf8);
    const bool is_valid = mbstowcs(NULL, text, 0) != (size_t)-1;
    uselocale(before);
    if (utf8 != NULL)
        freelocale(utf8);
    return is_valid;
}

static char *get_variable(const char *name)
{
    static char enabled[] = "1";
    if (strcmp(name, "RUSTC_BOOTSTRAP") == 0 && atomic_exchange(&rustc.owes_bootstrap, false))
        return enabled;
    return getenv(name);
}

static int run_main(int count, char **arguments, char **environment)
{
    (void)count;
    (void)arguments;
    return rustc.main(rustc.count, rustc.arguments, environment);
}

static int start_main(main_function *run, int count, char **arguments, void *init, void *fini,
                      void *loader_fini, void *stack_end)
{
    rustc.main = run;
    return rustc.start_main(run_main, count, arguments, init, fini, loader_fini, stack_end);
}

static const struct link_map *find_library(const char *pattern)
{
    const struct link_map *map = first_link_map();
    while (map != NULL && !matches(pattern, basename(map->l_name)))
        map = map->l_next;
    return map;
}

/* Rust's library takes the arguments in a constructor, and in newer releases again from main. */
static main_function *find_argument_taker(void)
{
    const struct link_map *map = find_library("libstd-*.so");
    if (map == NULL)
        map = find_library("librustc_driver-*.so");
    const struct dynamic library = dynamic_read(map->l_addr, map->l_ld);
    return dynamic_function_containing(&library, "ARGV_INIT_ARRAY12init_wrapper");
}

/* Not rustup's proxy of that name, nor rustdoc and clippy, which have the same library. */
static bool recognizes(const struct compiler_run *run)
{
    return matches("rustc?(-[0-9]*)", run->program) && find_library("librustc_driver-*.so") != NULL;
}

static bool start(const struct compiler_run *run)
{
    const struct options options = read_options(run);
    if (options.only_asks || options.has_profile)
        return true;
    if (!compiler_trace_directory(stpcpy(rustc.option, OPTION)) || !is_utf8(rustc.option)) {
        notices_tell(NOTICE_NO_PROFILE, NULL, 0, errno);
        return true;
    }
    main_function *take_arguments = find_argument_taker();
    rustc.start_main = (start_function *)c_library_function("__libc_start_main");
    rustc.count = run->argument_count + 1;
    rustc.arguments = calloc((size_t)rustc.count + 1, sizeof *rustc.arguments);
    if (take_arguments == NULL || rustc.arguments == NULL ||
        !compiler_redirect("getenv", get_variable) ||
        !compiler_redirect("__libc_start_main", start_main))
        return false;
    rustc.arguments[0] = run->arguments[0];
    rustc.arguments[1] = rustc.option;
    memcpy(&rustc.arguments[2], &run->arguments[1], (size_t)(rustc.count - 2) * sizeof(char *));
    /* The user's own unstable options stand or fall as they would have, and ours with them. */
    rustc.owes_bootstrap = !options.has_unstable;
    take_arguments(rustc.count, rustc.arguments, environ);
    return true;
}

const struct compiler rustc_compiler = {recognizes, start};
