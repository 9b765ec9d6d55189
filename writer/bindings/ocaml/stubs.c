/* The C half of passtrace.ml. Its atomics are relaxed: they hand out numbers and order nothing. */
#include "writer/passtrace.h"

#define CAML_NAME_SPACE
#include <caml/alloc.h>
#include <caml/fail.h>
#include <caml/mlvalues.h>

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Only OCaml calls these, so each is its own prototype. */
#define STUB(name, parameters)            \
    value passtrace_ml_##name parameters; \
    value passtrace_ml_##name parameters
#define UNIT value unit __attribute__((unused))

enum {
    MAX_FRAMES = 256
};

STUB(complain, (value message))
{
    fprintf(stderr, "passtrace: %s\n", String_val(message));
    return Val_unit;
}

STUB(claim_start, (UNIT))
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    return Val_bool(!atomic_flag_test_and_set_explicit(&started, memory_order_relaxed));
}

STUB(start, (value file))
{
    const passtrace_options options = {.size = sizeof options,
                                       .file = Is_block(file) ? String_val(Field(file, 0)) : NULL};
    const int error = passtrace_start(&options);
    if (error == -EINVAL)
        caml_failwith("the file's name or a PASSTRACE_ variable is malformed");
    if (error != 0 && error != -EALREADY)
        caml_failwith(strerror(-error));
    return Val_unit;
}

STUB(is_recording, (UNIT))
{
    return Val_bool(PASSTRACE_RECORDING());
}

STUB(intern, (value text))
{
    return Val_long(passtrace_intern(String_val(text)));
}

static passtrace_heap heap;

/* Not PASSTRACE_HEAP_FROM_MALLOC: malloc sees the heap grow, but not the values that pass through
 * it, and the flag would keep those out of the reports. */
STUB(create_heap, (UNIT))
{
    heap = passtrace_heap_create("ocaml", 0);
    return Val_unit;
}

static size_t read_frames(value stack, passtrace_frame frames[MAX_FRAMES])
{
    size_t count = 0;
    for (mlsize_t depth = 0; depth < Wosize_val(stack); depth++) {
        value list = Field(stack, depth);
        for (; Is_block(list) && count < MAX_FRAMES; list = Field(list, 1)) {
            const value frame = Field(list, 0);
            frames[count++] = (passtrace_frame){.function = (uint32_t)Long_val(Field(frame, 0)),
                                                .file = (uint32_t)Long_val(Field(frame, 1)),
                                                .line = (uint32_t)Long_val(Field(frame, 2))};
        }
    }
    return count;
}

/* A sample seldom stands for a whole number of blocks. Adding a fraction that is spread evenly over
 * the samples, by the golden ratio, rounds without bias. */
static uint64_t blocks_in(uint64_t bytes, uint64_t block_bytes, uint64_t number)
{
    const double fraction = (double)(uint32_t)(number * 0x9e3779b9U) / 0x1p32;
    return (uint64_t)((double)bytes / (double)block_bytes + fraction);
}

/* What sampling itself takes from the OCaml heap, which is no part of a pass's alloc: two arrays as
 * long as the stack, and a few small blocks. */
static _Thread_local int64_t sampler_bytes;
enum {
    SMALL_WORDS_PER_SAMPLE = 16
};

/* Blocks move, so a sample's number serves as its address. */
STUB(sample_alloc, (value bytes, value block_bytes, value stack))
{
    static atomic_uintptr_t last_number;
    const uintptr_t number = atomic_fetch_add_explicit(&last_number, 1, memory_order_relaxed) + 1;
    passtrace_frame frames[MAX_FRAMES];
    const passtrace_sample sample = {
        .size = sizeof sample,
        .address = (const void *)number,
        .bytes = (uint64_t)Long_val(bytes),
        .objects = blocks_in((uint64_t)Long_val(bytes), (uint64_t)Long_val(block_bytes), number),
        .frames = frames,
        .frame_count = read_frames(stack, frames),
    };
    passtrace_heap_sample_alloc(heap, &sample);
    sampler_bytes += (int64_t)Bsize_wsize(2 * Wosize_val(stack) + SMALL_WORDS_PER_SAMPLE);
    return Val_long(number);
}

STUB(sample_free, (value number))
{
    passtrace_heap_sample_free(heap, (const void *)Long_val(number));
    return Val_unit;
}

/* The probe cannot call into OCaml, so it reads figures taken just before. They are lent for one
 * call, in which no collection can move them; a pass begun from C finds none. */
static _Thread_local value lent_figures = Val_unit;

static void probe(passtrace_heap_sample *sample, void *unused)
{
    (void)unused;
    if (!Is_block(lent_figures))
        return;
    sample->allocated_bytes = (int64_t)Double_flat_field(lent_figures, 0) - sampler_bytes;
    sample->heap_bytes = (int64_t)Double_flat_field(lent_figures, 1);
    sample->top_heap_bytes = (int64_t)Double_flat_field(lent_figures, 2);
}

STUB(set_up_passes, (UNIT))
{
    passtrace_profile_time(PASSTRACE_TIME_PROCESS_CPU);
    passtrace_profile_probe(probe, NULL);
    return Val_unit;
}

STUB(pass_begin, (value name, value accumulate, value figures))
{
    lent_figures = figures;
    passtrace_pass_begin(passtrace_intern(String_val(name)),
                         Bool_val(accumulate) ? PASSTRACE_ACCUMULATE : 0);
    lent_figures = Val_unit;
    return Val_unit;
}

STUB(pass_end, (value figures))
{
    lent_figures = figures;
    passtrace_pass_end();
    lent_figures = Val_unit;
    return Val_unit;
}

STUB(report, (value columns, value figures))
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        caml_raise_out_of_memory();
    lent_figures = figures;
    passtrace_profile_print(out, (unsigned)Long_val(columns));
    lent_figures = Val_unit;
    if (fclose(out) != 0) {
        free(text);
        caml_raise_out_of_memory();
    }
    const value result = caml_alloc_initialized_string(size, text);
    free(text);
    return result;
}

STUB(reset, (UNIT))
{
    passtrace_profile_reset();
    return Val_unit;
}

static passtrace_name name_if_recording(value text)
{
    return PASSTRACE_RECORDING() ? passtrace_intern(String_val(text)) : 0;
}

STUB(arg_int, (value key, value number))
{
    passtrace_arg_int(name_if_recording(key), Long_val(number));
    return Val_unit;
}

STUB(arg_real, (value key, value number))
{
    passtrace_arg_real(name_if_recording(key), Double_val(number));
    return Val_unit;
}

STUB(arg_text, (value key, value text))
{
    passtrace_arg_text(name_if_recording(key), String_val(text));
    return Val_unit;
}

STUB(async_begin, (value name, value id))
{
    passtrace_async_begin(name_if_recording(name), (uint64_t)Long_val(id));
    return Val_unit;
}

STUB(async_end, (value id))
{
    passtrace_async_end((uint64_t)Long_val(id));
    return Val_unit;
}

STUB(link, (value id))
{
    passtrace_link((uint64_t)Long_val(id));
    return Val_unit;
}

STUB(fiber_switch, (value fiber))
{
    passtrace_fiber_switch((uint64_t)Long_val(fiber));
    return Val_unit;
}
