/* AVX-512 with VNNI: Cascade Lake, Ice Lake, Zen 4 and later. */
#include "kernels/cpu/simd/avx512_vnni.h"

#include "kernels/cpu/simd/kernels.h"

static void attend_in_bf16(const ht_buffer *out, const ht_buffer *qkv, cpu_range rows, int column, int size,
                           float *scratch) {
    if (out->only_rounded && size % (2 * LANES) == 0) {
        attend_in(HT_NUMBERS_BF16, out, qkv, rows, column, size, scratch);
    } else {
        attend(out, qkv, rows, column, size, scratch);
    }
}

const cpu_isa cpu_avx512_vnni = KERNELS("avx512-vnni", attend);
const cpu_isa cpu_avx512_bf16 = KERNELS("avx512-vnni", attend_in_bf16);
