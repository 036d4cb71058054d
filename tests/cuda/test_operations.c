/* test_cuda_operations MODULE [FILTER]: every operation against the reference, in fp16 and in fp32. */
#include "tests/cuda/subject.h"
#include "tests/unit/kernels/conformance.h"
#include "tests/unit/test.h"

int main(int argc, char **argv) {
    const ht_ops *ops = argc > 1 ? module_ops(argv[1]) : NULL;
    if (!ops) {
        return 2;
    }
    if (argc > 2) {
        cmocka_set_test_filter(argv[2]);
    }
    const conformance_subject fp16 = {
        .ops = ops,
        .options = {.numbers = HT_NUMBERS_FP16, .threads = 1},
        .tolerance = 2e-2F,
        .product_tolerance = 2e-2F,
    };
    const conformance_subject fp32 = {
        .ops = ops,
        .options = {.numbers = HT_NUMBERS_FP32, .threads = 1},
        .tolerance = 1e-4F,
        .product_tolerance = 1e-4F,
    };
    return conformance_run("fp16", &fp16) + conformance_run("fp32", &fp32) != 0;
}
