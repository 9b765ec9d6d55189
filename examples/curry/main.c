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

static const char usage[] = "usage: curry [-dtypes] [-dheap] FILE\n"
                            "  -dtypes  print the type of each definition\n"
                            "  -dheap   print the collector's statistics to standard error\n";

typedef struct Options {
    const char *path;
    bool print_types;
    bool print_heap;
} Options;

static bool parse_options(Options *options, int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-dtypes") == 0)
            options->print_types = true;
        else if (strcmp(argv[i], "-dheap") == 0)
            options->print_heap = true;
        else if (argv[i][0] != '-' && options->path == NULL)
            options->path = argv[i];
        else
            return false;
    }
    return options->path != NULL;
}

static void compile(Program *program, const Options *options)
{
    passtrace_begin_detail(passtrace_intern("compile"), options->path);
    load_program(program, options->path);
    infer_types(program, options->print_types);
    convert_closures(program);
    generate_code(program);
    passtrace_end();
    passtrace_mark(passtrace_intern("compiled"));
}

static bool compile_and_run(Program *program, Heap *heap, const Options *options)
{
    /* An error jumps over the ends of the spans that are open, so they are closed here. */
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

static void warn_if_failed(int result)
{
    if (result < 0)
        fprintf(stderr, "curry: cannot record a trace: %s\n", strerror(-result));
}

int main(int argc, char **argv)
{
    Options options = {0};
    if (!parse_options(&options, argc, argv)) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    /* Records under `passtrace record`, or if PASSTRACE_FILE is set. */
    warn_if_failed(passtrace_start(NULL));
    passtrace_thread_name("curry");

    Program program = {0};
    Heap heap = {0};
    const bool succeeded = compile_and_run(&program, &heap, &options);
    if (options.print_heap)
        print_heap(&heap.statistics);
    heap_release(&heap);
    program_release(&program);

    warn_if_failed(passtrace_stop());
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
