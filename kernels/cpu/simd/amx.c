/* AMX: Sapphire Rapids and later. Products run on its tiles, in int8 or bf16, and everything else on AVX-512. */
#include "kernels/cpu/simd/avx512_vnni.h"

#include "kernels/cpu/simd/kernels.h"

#include "kernels/cpu/simd/amx_tiles.h"

#include "kernels/cpu/simd/amx_attention.h"
#include "kernels/cpu/simd/amx_products.h"

const cpu_isa cpu_amx = KERNELS_WITH("amx", attend_on_tiles, multiply_on_tiles, BLOCK, SIDE, 512);
