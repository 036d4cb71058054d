/* The reference against itself shows that the problems overflow and fail as the suite expects them to.
 * That its numbers are right is shown by the engine's tests, against PyTorch. */
#include "tests/unit/kernels/conformance.h"

int main(void) {
    const conformance_subject subject = {.ops = ht_reference_ops(), .options = {.threads = 1}, .same_bits = true};
    return conformance_run("reference", &subject) != 0;
}
