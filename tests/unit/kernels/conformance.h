/* One suite for every back end: each operation against the reference, on odd shapes and on bad numbers. */
#ifndef HT_TESTS_UNIT_KERNELS_CONFORMANCE_H
#define HT_TESTS_UNIT_KERNELS_CONFORMANCE_H

#include "kernels/backend.h"

typedef struct {
    const ht_ops *ops;
    ht_backend_options options; /* The suite fills in the sizes. */
    float tolerance;            /* The largest error in a row, as a share of that row's largest value (or of 1). */
    float product_tolerance;    /* The same, after a matrix that is not `precise`. */
    int width_multiple;         /* Widths are rounded up to this. 0: any will do. */
    bool usual_heads_only;      /* Attention heads of 32 and 64 dimensions only. */
    bool same_bits;             /* A sentence gives the same bits alone, in a batch, and when every core shares it. */
} conformance_subject;

/* Runs the suite as one cmocka group, and returns how many cases failed. */
int conformance_run(const char *name, const conformance_subject *subject);

#endif
