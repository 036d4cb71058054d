/* Every kernel, compiled for the instruction set whose primitives have just been defined (see vectors.h). */
#ifndef HT_KERNELS_CPU_SIMD_KERNELS_H
#define HT_KERNELS_CPU_SIMD_KERNELS_H

#include "kernels/cpu/simd/functions.h"

#include "kernels/cpu/simd/products.h"
#include "kernels/cpu/simd/rows.h"

#if defined(BYTES_IN_TRIPLES)
#include "kernels/cpu/simd/winograd_bytes.h"
#elif defined(BYTES_IN_BLOCKS)
#include "kernels/cpu/simd/bounded_bytes.h"
#else
#include "kernels/cpu/simd/bytes.h"
#endif

#include "kernels/cpu/simd/attention.h"
#include "kernels/cpu/simd/encode.h"

enum { PRODUCT_ROWS = 192 };

#define KERNELS(set, attention) KERNELS_WITH(set, attention, multiply, PANEL, 2, PRODUCT_ROWS)
#define KERNELS_WITH(set, attention, product, width, cells, rows)                                                   \
    {                                                                                                               \
        .name = (set), .panel = (width), .depth_step = (cells), .product_rows = (rows), .step_header = STEP_HEADER, \
        .encode_weights = encode_weights, .shorten = shorten, .multiply = (product), .encode = encode,              \
        .normalise = normalise, .attend = (attention), .dot = dot, .blend = blend, .modulate = modulate,            \
        .add_shorts = add_shorts, .gelu = apply_gelu, .lstm_cell = lstm_cell,                                       \
    }

#endif
