/* NEON with dot products: Graviton 2, Ampere Altra, Apple M1, Raspberry Pi 5 and later. */
#define LANES 4
#include "kernels/cpu/simd/vectors.h"

#include <arm_neon.h>

enum {
    TILE_ROWS = 5,
    BYTE_TILE_ROWS = 5,
    TILE_VECTORS = 4,
    ATTENTION_VECTORS = 4,
    BYTE_ZERO = 128,
    WEIGHT_LIMIT = 127
};

INLINE floats fused(floats a, floats b, floats c) {
    return vfmaq_f32(c, a, b);
}

INLINE floats lower(floats a, floats b) {
    return vminq_f32(a, b);
}

INLINE floats higher(floats a, floats b) {
    return vmaxq_f32(a, b);
}

INLINE floats zip_low(floats a, floats b) {
    return vzip1q_f32(a, b);
}

INLINE floats zip_high(floats a, floats b) {
    return vzip2q_f32(a, b);
}

INLINE ints nearest(floats x) {
    return vcvtnq_s32_f32(x);
}

INLINE void store_bytes(void *out, const ints in[4]) {
    int16x8_t first = vqmovn_high_s32(vqmovn_s32(in[0]), in[1]);
    int16x8_t second = vqmovn_high_s32(vqmovn_s32(in[2]), in[3]);
    vst1q_u8(out, vqmovun_high_s16(vqmovun_s16(first), second));
}

INLINE floats add_byte_products(floats sums, floats a, floats w) {
    return (floats)vdotq_s32((ints)sums, vreinterpretq_s8_f32(a), vreinterpretq_s8_f32(w));
}

INLINE floats weight_reach(floats w) {
    return magnitude(w);
}

#include "kernels/cpu/simd/kernels.h"

const cpu_isa cpu_neon_dot = KERNELS("neon-dot", attend);
