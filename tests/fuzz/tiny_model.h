/* A valid model folder, small enough to load a thousand times a second, as parts that a fuzzer can damage. */
#ifndef HT_TESTS_FUZZ_TINY_MODEL_H
#define HT_TESTS_FUZZ_TINY_MODEL_H

#include <jansson.h>
#include <stdint.h>

typedef enum { TINY_NESTED, TINY_FLAT, TINY_ADAPTERS, TINY_KINDS } tiny_kind;

/* Every tensor of one weights file lies in `data`. */
enum { TINY_DATA_BYTES = 1 << 16 };
typedef struct {
    json_t *header;
    unsigned char data[TINY_DATA_BYTES];
    size_t length;
} tiny_weights;

typedef struct {
    json_t *settings; /* An object from the name of each JSON file to its content. */
    const char *vocabulary;
    tiny_weights own, base; /* The base has no header unless the model is one of adapters. */
} tiny_model;

tiny_model *tiny_model_new(tiny_kind kind, uint64_t *seed);
void tiny_model_free(tiny_model *model);

/* The bytes of a safetensors file. The caller frees them. */
char *tiny_weights_file(const tiny_weights *weights, size_t *length);

#endif
