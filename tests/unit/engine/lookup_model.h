/* A flat model of no layers whose answers are known: "Ada" starts a PER, "Lovelace" continues one, "Paris" is a LOC,
 * "poison" gives an infinite logit, and every other word is outside. It takes 32 pieces. */
#ifndef HT_TESTS_UNIT_ENGINE_LOOKUP_MODEL_H
#define HT_TESTS_UNIT_ENGINE_LOOKUP_MODEL_H

#include <headtail.h>

/* cmocka's group setup and teardown. The state is the ht_model. */
int lookup_model_open(void **state);
int lookup_model_close(void **state);

ht_result *tag_text(ht_engine *engine, const char *text, ht_error *error);
void submit_text(ht_engine *engine, uint64_t lane, const char *text, void *context);
ht_result *next_result(ht_engine *engine);

/* The caller frees it. */
char *repeated(const char *text, size_t times);

#endif
