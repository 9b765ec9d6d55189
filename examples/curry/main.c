/* curry: compiles a program in a small ML-like language to bytecode, and runs it. */
#include "vm.h"

#include <inttypes.h>
#include <passtrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "usage: curry [-dtypes] [-dheap] [-dcounters] [-dprofile[=COLUMNS]] FILE\n"
    "  -dtypes     print the type of each definition\n"
    "These print to standard error:\n"
    "  -dheap      the collector's statistics\n"
    "  -dcounters  how many closures and calls of each kind the program made\n"
    "  -dprofile   what each pass cost\n";

typedef struct Options {
    const char *path;
    bool print_types;
    bool print_heap;
    bool print_counters;
    unsigned profile_columns;
} Options;

static bool parse_options(Options *options, int argc, char **argv)
{
    static const char with_columns[] = "-dprofile=";
    const size_t prefix = strlen(with_columns);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-dtypes") == 0)
            options->print_types = true;
        else if (strcmp(argv[i], "-dheap") == 0)
            options->print_heap = true;
        else if (strcmp(argv[i], "-dcounters") == 0)
            options->print_counters = true;
        else if (strcmp(argv[i], "-dprofile") == 0)
            options->profile_columns = PASSTRACE_COLUMNS_ALL;
        else if (strncmp(argv[i], with_columns, prefix) == 0) {
            if (passtrace_columns_parse(argv[i] + prefix, &options->profile_columns) != 0)
                return false;
        } else if (argv[i][0] != '-' && options->path == NULL)
            options->path = argv[i];
        else
            return false;
    }
    return options->path != NULL;
}

static void compile(Program *program, const Options *options)
{
    passtrace_pass_begin_detail(PASSTRACE_NAME("compile"), 0, options->path);
    load_program(program, options->path);
    infer_types(program, options->print_types);
    convert_closures(program);
    generate_code(program);
    passtrace_pass_end();
    passtrace_mark(passtrace_intern("compiled"));
}

static bool compile_and_run(Program *program, Heap *heap, const Options *options)
{
    /* An error jumps over the ends of the passes and spans that are open, so they are closed here.
     */
    const unsigned depth = passtrace_depth();
    if (setjmp(failure_target) != 0) {
        passtrace_unwind(depth);
        return false;
    }
    compile(program, options);
    run_program(program, heap);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_at((Position){.path = "curry"}, "cannot write to standard output");
    return true;
}

static void print_heap(const HeapStatistics *heap)
{
    fprintf(stderr,
            "%" PRIu64 " collections, %" PRIu64 " bytes allocated, %" PRIu64
            " copied, %zu mapped\n",
            heap->collections, heap->allocated_bytes, heap->copied_bytes, heap->peak_size);
}

static void print_counters(void)
{
    static const char *const names[] = {
        "closures_created",   "paps_created",      "exact_calls",
        "under_applications", "over_applications", "tail_calls",
        "direct_calls",       "builtin_calls",     "peak_stack_depth",
    };
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        fprintf(stderr, "%-18s %12" PRId64 "\n", names[i],
                passtrace_counter_value(passtrace_intern(names[i])));
}

/* Also runs on the pool's threads. Each counts its own allocations, so that a task is not charged
 * for its neighbour's; the collected heap stands still until the pool is done. */
static void probe(passtrace_heap_sample *sample, void *context)
{
    const Heap *heap = context;
    sample->allocated_bytes =
        (int64_t)(arena_bytes_taken_here() + heap->statistics.allocated_bytes);
    sample->heap_bytes = (int64_t)(arena_bytes_held() + heap->current.used);
    sample->top_heap_bytes = (int64_t)(arena_bytes_held() + heap->statistics.peak_size);
}

static void warn_if_failed(int result)
{
    if (result < 0)
        fprintf(stderr, "curry: cannot record a trace: %s\n", strerror(-result));
}

int main(int argc, char **argv)
{
    Options options = {0};
    if (argc == 2 && (strcmp(argv[1], "-help") == 0 || strcmp(argv[1], "--help") == 0)) {
        printf("%s\n%s", usage, passtrace_columns_help());
        return EXIT_SUCCESS;
    }
    if (!parse_options(&options, argc, argv)) {
        fprintf(stderr, "%s\n%s", usage, passtrace_columns_help());
        return EXIT_USAGE;
    }
    /* Records under `passtrace record`, or if PASSTRACE_FILE is set. */
    warn_if_failed(passtrace_start(NULL));
    passtrace_thread_name("curry");

    Program program = program_create();
    Heap heap = heap_create();
    passtrace_profile_probe(probe, &heap);
    const bool succeeded = compile_and_run(&program, &heap, &options);
    if (options.print_heap)
        print_heap(&heap.statistics);
    if (options.print_counters)
        print_counters();
    passtrace_profile_print(stderr, options.profile_columns);
    passtrace_profile_probe(NULL, NULL);
    heap_release(&heap);
    program_release(&program);

    warn_if_failed(passtrace_stop());
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
