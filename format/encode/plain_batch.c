/* Unlike the rest of the encoder, this reads a word more than once. A faulty host that changes it
 * meanwhile can cost the chunk, which the reader then reports; no index depends on two readings. */
#include "format/encode/plain_batch.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <sys/platform/x86.h>

#define VECTOR __attribute__((target("avx2,popcnt")))
#define VECTOR_INLINE static inline __attribute__((always_inline)) VECTOR

enum {
    STEP_BITS = 26, /* so that a batch's steps add up to 31 bits at most */
    EVEN_LANES = 0x88,
    ODD_LANES = 0xDD,
    QUARTERS_IN_ORDER = 0xD8,
};

VECTOR_INLINE __m256i load(const void *bytes)
{
    return _mm256_loadu_si256(bytes);
}

/* Whether no stamp falls or leaps, and every code is below PLAIN_CODES. */
VECTOR_INLINE bool are_orderly(const uint64_t *words)
{
    const __m256i code = _mm256_set1_epi64x(RING_CODE_MASK);
    __m256i steps = _mm256_setzero_si256();
    __m256i codes = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (int at = 0; at < PLAIN_BATCH; at += 4) {
        steps |= _mm256_sub_epi64(load(words + at) | code, load(words + at - 1));
        codes |= load(words + at);
    }
    const __m256i wide = _mm256_set1_epi64x(RING_CODE_MASK - (PLAIN_CODES - 1));
    const __m256i odd = _mm256_srli_epi64(steps, RING_STAMP_SHIFT + STEP_BITS) | (codes & wide);
    return _mm256_testz_si256(odd, odd);
}

/* Single loads, since Intel's microcode makes a gather slower than these. The place of an insert
 * must be a literal. */
VECTOR_INLINE __m128i look_up(const struct plain_ops *known, const uint64_t *words)
{
    __m128i ops = _mm_setzero_si128();
#define ONE(at) ops = _mm_insert_epi8(ops, known->inverted[words[at] % PLAIN_CODES], at)
#define FOUR(at) ONE(at), ONE((at) + 1), ONE((at) + 2), ONE((at) + 3)
    FOUR(0), FOUR(4), FOUR(8), FOUR(12);
#undef FOUR
#undef ONE
    return ops;
}

/* Whether the ends, which are the lanes of all ones, ever outnumber the begins by over `height`. */
VECTOR_INLINE bool falls_below(__m256i ends, uint32_t height)
{
    __m256i sums = ends | _mm256_set1_epi8(1);
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 1));
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 2));
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 4));
    sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 8));
    const __m256i half_sums = _mm256_shuffle_epi8(sums, _mm256_set1_epi8(15));
    sums = _mm256_add_epi8(sums, _mm256_permute2x128_si256(half_sums, half_sums, 0x08));
    return height < PLAIN_BATCH &&
           _mm256_movemask_epi8(_mm256_add_epi8(sums, _mm256_set1_epi8((char)height))) != 0;
}

/* The line's arithmetic in halves of 32 bits. */
struct line_vectors {
    __m256i back; /* less the stamp before the batch */
    __m256i fraction;
    __m256i rate_low;
    __m256i rate_high;
};

/* Of 8 events since the batch began, in the order 0, 1, 4, 5, 2, 3, 6, 7. Loaded from a word's
 * fourth byte on, each even lane has the low bits of a stamp. */
VECTOR_INLINE __m256i ticks_of_8(const struct line_vectors *line, const uint64_t *words)
{
    const uint8_t *stamps = (const uint8_t *)words + RING_STAMP_SHIFT / 8;
    const __m256i first = _mm256_add_epi32(load(stamps), line->back);
    const __m256i second = _mm256_add_epi32(load(stamps + sizeof first), line->back);
    const __m256 low = _mm256_shuffle_ps(
        (__m256)(_mm256_mul_epu32(first, line->rate_low) + line->fraction),
        (__m256)(_mm256_mul_epu32(second, line->rate_low) + line->fraction), ODD_LANES);
    const __m256 both = _mm256_shuffle_ps((__m256)first, (__m256)second, EVEN_LANES);
    const __m256i high = _mm256_mullo_epi32((__m256i)both, line->rate_high);
    return _mm256_srli_epi32(_mm256_add_epi32((__m256i)low, high), CLOCK_RATE_BITS - 32);
}

VECTOR_INLINE __m256i ticks_of_16(const struct line_vectors *line, const uint64_t *words)
{
    const __m256i packed = _mm256_packs_epi32(ticks_of_8(line, words), ticks_of_8(line, words + 8));
    return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* Each less the one before it; the first less the last of `before`. */
VECTOR_INLINE __m256i differences(__m256i before, __m256i ticks)
{
    const __m256i halves_before = _mm256_permute2x128_si256(before, ticks, 0x21);
    return _mm256_sub_epi16(ticks, _mm256_alignr_epi8(ticks, halves_before, 14));
}

/* LONG_TIME for any that is as long or longer. */
VECTOR_INLINE __m256i times_of(const struct plain_run *run, const uint64_t *words)
{
    const struct line_vectors line = {
        .back = _mm256_set1_epi32((int)(0 - run->stamp)),
        .fraction = _mm256_set1_epi64x((int64_t)run->fraction),
        .rate_low = _mm256_set1_epi64x((int64_t)run->rate),
        .rate_high = _mm256_set1_epi32((int)(run->rate >> 32)),
    };
    const __m256i early = ticks_of_16(&line, words);
    const __m256i late = ticks_of_16(&line, words + 16);
    const __m256i times =
        _mm256_packus_epi16(differences(_mm256_setzero_si256(), early), differences(early, late));
    return _mm256_permute4x64_epi64(times, QUARTERS_IN_ORDER);
}

VECTOR_INLINE bool take_batch(struct plain_run *run, const struct plain_ops *known, uint64_t at)
{
    const uint64_t *words = run->words + at;
    const uint64_t last = words[PLAIN_BATCH - 1] >> RING_STAMP_SHIFT;
    /* This bound also keeps the ticks within 16 bits. */
    if (last - run->stamp > run->max_step * PLAIN_BATCH || last >= run->stop || !are_orderly(words))
        return false;
    const __m256i ops = ~_mm256_setr_m128i(look_up(known, words), look_up(known, words + 16));
    const __m256i times = times_of(run, words);
    const __m256i ends = _mm256_cmpeq_epi8(ops, _mm256_set1_epi8(OP_END));
    _Static_assert((int)NO_PLAIN_OP == (int)LONG_TIME, "one test finds both");
    const __m256i odd = _mm256_cmpeq_epi8(_mm256_max_epu8(ops, times), _mm256_set1_epi8(-1));
    if (_mm256_movemask_epi8(odd) != 0 || falls_below(ends, run->above_lowest))
        return false;

    _mm256_storeu_si256((void *)(run->ops + at), ops);
    _mm256_storeu_si256((void *)(run->times + at), times);
    const int end_count = __builtin_popcount((unsigned)_mm256_movemask_epi8(ends));
    run->above_lowest += (uint32_t)(PLAIN_BATCH - 2 * end_count);
    run->fraction = (run->fraction + (last - run->stamp) * run->rate) & CLOCK_FRACTION_MASK;
    run->stamp = last;
    return true;
}

static VECTOR uint64_t take_batches(struct plain_run *run, const struct plain_ops *known,
                                    uint64_t at, uint64_t to)
{
    /* One word more is there, for ticks_of_8() to load three bytes of. */
    for (; to - at > PLAIN_BATCH && take_batch(run, known, at); at += PLAIN_BATCH) {
#pragma GCC unroll 4
        for (int line = 0; line < PLAIN_BATCH; line += 8)
            __builtin_prefetch(run->words + at + PREFETCHED_WORDS + line);
    }
    return at;
}

uint64_t plain_batches_take(struct plain_run *run, const struct plain_ops *known, uint64_t from,
                            uint64_t to)
{
    return CPU_FEATURE_ACTIVE(AVX2) ? take_batches(run, known, from, to) : from;
}

#else

uint64_t plain_batches_take(struct plain_run *run, const struct plain_ops *known, uint64_t from,
                            uint64_t to)
{
    (void)run, (void)known, (void)to;
    return from;
}

#endif
