/* AMX's eight tile registers, each 16 rows of 16 cells. In assembly, since GCC's intrinsics hide what they read. */
#ifndef HT_KERNELS_CPU_SIMD_AMX_TILES_H
#define HT_KERNELS_CPU_SIMD_AMX_TILES_H

#include <stdalign.h>

enum { SIDE = 16 };

// NOLINTBEGIN(bugprone-macro-parentheses): assembly takes no parentheses.
#define TILE_MOVE(text, cells, stride) \
    __asm__ volatile(text : : "r"(cells), "r"((size_t)(stride) * sizeof(cpu_cell)) : "memory")
// NOLINTEND(bugprone-macro-parentheses)
#define TILE_LOAD(tile, cells, stride) TILE_MOVE("tileloadd (%0,%1), %%tmm" #tile, cells, stride)
/* For cells that should not push others out of the first-level cache. */
#define TILE_STREAM(tile, cells, stride) TILE_MOVE("tileloaddt1 (%0,%1), %%tmm" #tile, cells, stride)
#define TILE_STORE(tile, cells, stride) TILE_MOVE("tilestored %%tmm" #tile ", (%0,%1)", cells, stride)
#define TILE_ZERO(tile) __asm__ volatile("tilezero %%tmm" #tile : :)
/* sums += a × b, where a row of b holds one cell for each column of the sums. */
#define TILE_ADD_BYTE_PRODUCTS(sums, a, b) __asm__ volatile("tdpbusd %%tmm" #b ", %%tmm" #a ", %%tmm" #sums : :)
#define TILE_ADD_BF16_PRODUCTS(sums, a, b) __asm__ volatile("tdpbf16ps %%tmm" #b ", %%tmm" #a ", %%tmm" #sums : :)

/* Any thread may call, and its other libraries may have shaped the tiles otherwise. Looking costs less than shaping. */
INLINE void shape_tiles(void) {
    static const struct {
        alignas(64) uint8_t palette;
        uint8_t reserved[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } wanted = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {SIDE, SIDE, SIDE, SIDE, SIDE, SIDE, SIDE, SIDE}};
    __m512i current;
    __asm__ volatile("sttilecfg %0" : "=m"(current));
    if (_mm512_cmpneq_epi32_mask(current, (__m512i)load(&wanted))) {
        __asm__ volatile("ldtilecfg %0" : : "m"(wanted));
    }
}

#endif
