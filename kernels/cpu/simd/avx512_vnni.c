/* AVX-512 with VNNI: Cascade Lake, Ice Lake, Zen 4 and later. */
#include "kernels/cpu/simd/avx512_vnni.h"

#include "kernels/cpu/simd/kernels.h"

const cpu_isa cpu_avx512_vnni = KERNELS("avx512-vnni", attend);
const cpu_isa cpu_avx512_bf16 = KERNELS("avx512-vnni", attend_in_bf16);
