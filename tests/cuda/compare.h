/* Running a model in a cmocka test, and comparing its entities from two runs. */
#ifndef HT_TESTS_CUDA_COMPARE_H
#define HT_TESTS_CUDA_COMPARE_H

#include "tests/cuda/tagging.h"

ht_model *open_model(const char *folder);

/* On `module`, or on the CPU if that is NULL. It runs every decoder that the model has. */
ht_engine *open_engine(ht_model *model, const char *module, ht_precision precision, bool time_algorithms);

/* Fails if a batch gave a NaN. The engine would have run it again, so its entities do not show that. */
void close_engine(ht_engine *engine);

/* Submits all the records at once, so that they share batches. */
void tag_together(ht_engine *engine, const ht_record *records, size_t count, ht_result **results);

/* Compares one field of `found` with all of `expected`. Returns the largest difference in a score. */
float expect_same_entities(const ht_result *found, uint32_t field, const ht_result *expected, float tolerance);

#endif
