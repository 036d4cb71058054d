/* The conformance suite, on each instruction set that this CPU has and in each of its precisions. */
#include "tests/unit/kernels/conformance.h"

#include <stdio.h>

typedef struct {
    const char *name;
    ht_numbers numbers;
    float tolerance, product_tolerance;
} precision;

static const precision precisions[] = {
    {"fp32", HT_NUMBERS_FP32, 2e-5F, 2e-5F},
    {"bf16", HT_NUMBERS_BF16, 2e-5F, 2e-2F},
    {"int8", HT_NUMBERS_INT8, 2e-4F, 6e-2F},
};

static bool is_offered(ht_backend_options options) {
    ht_backend_info info;
    ht_fault fault = {0};
    options.max_sentence = 1;
    ht_backend *backend = ht_cpu_ops()->open(&options, &info, &fault);
    ht_cpu_ops()->close(backend);
    return backend;
}

int main(void) {
    int failed = 0;
    for (int i = 0; ht_cpu_isa(i); i++) {
        for (size_t p = 0; p < sizeof precisions / sizeof *precisions; p++) {
            const conformance_subject subject = {
                .ops = ht_cpu_ops(),
                .options = {.numbers = precisions[p].numbers, .threads = 3, .isa = ht_cpu_isa(i)},
                .tolerance = precisions[p].tolerance,
                .product_tolerance = precisions[p].product_tolerance,
                .same_bits = true,
            };
            if (subject.options.numbers != HT_NUMBERS_BF16 || is_offered(subject.options)) {
                char name[64];
                snprintf(name, sizeof name, "%s, %s", ht_cpu_isa(i), precisions[p].name);
                failed += conformance_run(name, &subject);
            }
        }
    }
    return failed != 0;
}
