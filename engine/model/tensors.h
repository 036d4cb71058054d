/* A model's tensors as the network needs them: floats of a checked shape, with scales applied and adapters merged.
 * Names are BertModel's; those of the model's family, and other variants that files use, are found too. */
#ifndef HT_ENGINE_MODEL_TENSORS_H
#define HT_ENGINE_MODEL_TENSORS_H

#include "engine/model/model.h"

typedef struct {
    int rows, columns; /* A vector has one column. */
} ht_shape;

bool ht_tensor_exists(const ht_model *model, const char *name);

/* For the sizes that only the tensors state. */
bool ht_tensor_shape(const ht_model *model, const char *name, ht_shape *shape, ht_error *error);

/* The caller frees the values. */
float *ht_tensor_read(const ht_model *model, const char *name, ht_shape shape, ht_error *error);

/* The same for a tensor that is too large to hold: its rows are read when they are needed, by any thread. */
typedef struct ht_tensor_reader ht_tensor_reader;

ht_tensor_reader *ht_tensor_open(const ht_model *model, const char *name, ht_shape shape, ht_error *error);
void ht_tensor_close(ht_tensor_reader *reader);
bool ht_tensor_read_rows(const ht_tensor_reader *reader, int first, int count, float *out, ht_error *error);
const ht_file *ht_tensor_file(const ht_tensor_reader *reader);

/* The file that holds the tensor, or that should. */
const char *ht_tensor_path(const ht_model *model, const char *name);

/* out += left × right, where left is (shape.rows, inner) and right is (inner, shape.columns). */
void ht_add_product(float *out, ht_shape shape, const float *left, const float *right, int inner);

#endif
