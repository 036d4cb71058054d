/* Sixteen floats at a time, and bf16 storage for them. */
#pragma once

#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint16_t bf16;

enum { LANES = 16 };

static inline long least(long a, long b) {
    return a < b ? a : b;
}

static inline long round_up(long n, long multiple) {
    return (n + multiple - 1) / multiple * multiple;
}

static inline __mmask16 first_lanes(long count) {
    return (__mmask16)(count >= LANES ? 0xffff : count <= 0 ? 0 : (1U << count) - 1);
}

static inline __m512 widen(__m256i halves) {
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(halves), 16));
}

static inline __m256i narrow(__m512 values) {
    return (__m256i)_mm512_cvtneps_pbh(values);
}

static inline __m512 load(const bf16 *from) {
    return widen(_mm256_loadu_epi16(from));
}

static inline void store(bf16 *to, __m512 values) {
    _mm256_storeu_epi16(to, narrow(values));
}

/* Good to four digits, which is more than bf16 keeps. */
static inline __m512 exponential(__m512 x) {
    __m512 power = _mm512_min_ps(_mm512_max_ps(x * 1.44269504F, _mm512_set1_ps(-60)), _mm512_set1_ps(60));
    __m512 fraction = power - _mm512_roundscale_ps(power, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    return _mm512_scalef_ps(1 + fraction * (0.695121F + fraction * (0.227645F + fraction * 0.077067F)), power);
}
