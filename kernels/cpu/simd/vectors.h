/*
 * The vector types, once an instruction set has defined LANES. Each set's file then defines these, and includes
 * kernels.h:
 *
 *   TILE_ROWS, TILE_VECTORS   The part of a product that fits in registers. BYTE_TILE_ROWS is the same for int8.
 *   ATTENTION_VECTORS         The same for attention.
 *   fused(a, b, c)            a × b + c
 *   lower(a, b), higher(a, b) Each gives b if b is a NaN.
 *   zip_low, zip_high(a, b)   The lanes of half of a and half of b, in turn.
 *   nearest(x)                To integers.
 *   store_bytes(out, in[4])   Clamped to 0..255.
 *   add_byte_products(sums, a, w)
 *                             Adds to each lane the four products of a cell of activations and a cell of weights.
 *                             With BYTES_IN_BLOCKS, short_sums.h does that for sixteen cells and a whole tile, and with
 *                             BYTES_IN_TRIPLES, winograd.h for three.
 *   BYTE_ZERO                 0 if those activations are unsigned, or 128 if they are signed.
 *   WEIGHT_LIMIT, weight_reach(w)
 *                             A row of weights is scaled so that the highest reach becomes the limit. With
 *                             BYTES_IN_BLOCKS, bounded_bytes.h has the limit, and needs swap_neighbours(x).
 *   add_bf16_products(sums, a, w), join_bf16(a, b), zip_bf16(a, b)
 *                             With HAS_BF16. The last two round a and b into one vector: end to end, or in turn.
 */
#ifndef HT_KERNELS_CPU_SIMD_VECTORS_H
#define HT_KERNELS_CPU_SIMD_VECTORS_H

#include "kernels/cpu/isa.h"

#include <string.h>

#if defined(__OPTIMIZE__)
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif
/* For loops over registers, whose bounds are known once their function has been inlined. */
#if !defined(__OPTIMIZE__)
#define UNROLLED
#elif defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" /* A sanitizer may keep a loop from being unrolled. */
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
/* Hides a pointer's value. GCC otherwise works out every address of an unrolled tile ahead, and spills them. */
#define OPAQUE(pointer) __asm__("" : "+r"(pointer))
/* The same for a vector, which then stays in its register. Attention needs that only with AVX-512. */
#if LANES == 16
#define OPAQUE_VECTOR(vector) __asm__ volatile("" : "+v"(vector))
#else
#define OPAQUE_VECTOR(vector) (void)(vector)
#endif

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t bits __attribute__((vector_size(4 * LANES)));
typedef int16_t shorts __attribute__((vector_size(2 * LANES)));
typedef floats stored_floats __attribute__((aligned(4), may_alias));

INLINE floats load(const void *from) {
    return *(const stored_floats *)from;
}

INLINE void store(void *to, floats values) {
    *(stored_floats *)to = values;
}

INLINE floats splat(float value) {
    return value - (floats){0};
}

INLINE floats magnitude(floats x) {
    return (floats)((ints)x & INT32_MAX);
}

#endif
