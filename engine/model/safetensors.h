/* A safetensors file. Opening checks the whole header against the file's size; tensors are read on demand, and not
 * mapped, so that a weight is in memory only in the form that the device keeps. */
#ifndef HT_ENGINE_MODEL_SAFETENSORS_H
#define HT_ENGINE_MODEL_SAFETENSORS_H

#include "engine/base/file.h"

typedef struct ht_safetensors ht_safetensors;

typedef enum { HT_DTYPE_F32, HT_DTYPE_F16, HT_DTYPE_BF16, HT_DTYPE_I8, HT_DTYPE_OTHER /* Cannot be read. */ } ht_dtype;

typedef struct {
    const char *name, *dtype_name;
    ht_dtype dtype;
    size_t dimensions;
    uint64_t rows, columns; /* The first dimension, and the product of the others. */
    uint64_t start, end;    /* In the file. */
} ht_tensor;

ht_safetensors *ht_safetensors_open(const char *path, ht_error *error);
void ht_safetensors_close(ht_safetensors *tensors);

const ht_file *ht_safetensors_file(const ht_safetensors *tensors);

/* NULL if there is none. */
const ht_tensor *ht_safetensors_find(const ht_safetensors *tensors, const char *name);

/* Writes `count` of the tensor's values as floats, from value `first` on; integers come unscaled. A NaN or an infinity
 * is an error. From any thread. */
bool ht_safetensors_read(const ht_safetensors *tensors, const ht_tensor *tensor, size_t first, size_t count, float *out,
                         ht_error *error);

#endif
