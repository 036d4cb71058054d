/* Any CPU: the compiler's own vectors, which become SSE2 on x86-64 and NEON on arm64. */
#define LANES 4
#include "kernels/cpu/simd/vectors.h"

enum { TILE_ROWS = 4, BYTE_TILE_ROWS = 4, TILE_VECTORS = 2, ATTENTION_VECTORS = 2, BYTE_ZERO = 0, WEIGHT_LIMIT = 127 };

typedef int16_t halves __attribute__((vector_size(4 * LANES)));
typedef uint16_t half_bits __attribute__((vector_size(4 * LANES)));

INLINE floats fused(floats a, floats b, floats c) {
    return a * b + c;
}

INLINE floats choose(ints first, floats a, floats b) {
    return (floats)((first & (ints)a) | (~first & (ints)b));
}

INLINE floats lower(floats a, floats b) {
    return choose(a < b, a, b);
}

INLINE floats higher(floats a, floats b) {
    return choose(a > b, a, b);
}

INLINE floats zip_low(floats a, floats b) {
    return (floats){a[0], b[0], a[1], b[1]};
}

INLINE floats zip_high(floats a, floats b) {
    return (floats){a[2], b[2], a[3], b[3]};
}

INLINE ints nearest(floats x) {
    const floats whole = splat(0x1.8p23F); /* A sum this large has no bits left for a fraction. */
    return (ints)((bits)(x + whole) - (bits)whole);
}

INLINE void store_bytes(void *out, const ints in[4]) {
    for (int i = 0; i < 4 * LANES; i++) {
        ((uint8_t *)out)[i] = cpu_larger(0, cpu_smaller(in[i / LANES][i % LANES], UINT8_MAX));
    }
}

INLINE ints add_halves(half_bits products) {
    return ((ints)((bits)products << 16) >> 16) + ((ints)products >> 16);
}

/* One product of bytes fits in 16 bits. */
INLINE floats add_byte_products(floats sums, floats a, floats w) {
    half_bits even = ((half_bits)a & 0xFF) * (half_bits)((halves)((half_bits)w << 8) >> 8);
    half_bits odd = ((half_bits)a >> 8) * (half_bits)((halves)w >> 8);
    return (floats)((ints)sums + add_halves(even) + add_halves(odd));
}

INLINE floats weight_reach(floats w) {
    return magnitude(w);
}

#include "kernels/cpu/simd/kernels.h"

const cpu_isa cpu_portable = KERNELS("portable", attend);
