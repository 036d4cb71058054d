#include "engine/model/tensors.h"

#include "engine/base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 320, MAX_STATED_SIZE = 1 << 16 };

typedef struct {
    const ht_safetensors *file;
    const ht_tensor *tensor; /* NULL if it was not found. */
} place;

typedef struct {
    char text[NAME_BYTES];
} tensor_name;

static tensor_name joined(const char *start, const char *end) {
    tensor_name result;
    snprintf(result.text, sizeof result.text, "%s%s", start, end);
    return result;
}

/* Empty unless the name has that ending. */
static tensor_name replace_ending(const char *name, const char *ending, const char *replacement) {
    tensor_name result = {""};
    int stem = (int)strlen(name) - (int)strlen(ending);
    if (stem >= 0 && strcmp(name + stem, ending) == 0) {
        snprintf(result.text, sizeof result.text, "%.*s%s", stem, name, replacement);
    }
    return result;
}

static const ht_tensor *find_in(const ht_safetensors *file, const char *name) {
    /* The first BERT checkpoints kept TensorFlow's names for a layer norm. */
    tensor_name gamma = replace_ending(name, "LayerNorm.weight", "LayerNorm.gamma");
    tensor_name beta = replace_ending(name, "LayerNorm.bias", "LayerNorm.beta");
    const char *const spellings[] = {name, gamma.text, beta.text};
    const ht_tensor *found = NULL;
    for (size_t i = 0; !found && i < sizeof spellings / sizeof *spellings; i++) {
        if (spellings[i][0]) {
            tensor_name prefixed = joined("bert.", spellings[i]);
            found = ht_safetensors_find(file, spellings[i]);
            found = found ? found : ht_safetensors_find(file, prefixed.text);
        }
    }
    return found;
}

static place find(const ht_model *model, const char *name) {
    const ht_tensor *own = find_in(model->weights, name);
    const ht_tensor *inherited = own || !model->base ? NULL : find_in(model->base, name);
    return inherited ? (place){model->base, inherited} : (place){model->weights, own};
}

static const char *path_of(place where) {
    return ht_safetensors_file(where.file)->path.text;
}

static bool require(place where, const char *name, ht_error *error) {
    return where.tensor || ht_fail(error, HT_ERROR_MODEL, "%s: it has no tensor %s", path_of(where), name);
}

bool ht_tensor_exists(const ht_model *model, const char *name) {
    return find(model, name).tensor != NULL;
}

const char *ht_tensor_path(const ht_model *model, const char *name) {
    return path_of(find(model, name));
}

bool ht_tensor_shape(const ht_model *model, const char *name, ht_shape *shape, ht_error *error) {
    place where = find(model, name);
    if (!require(where, name, error)) {
        return false;
    }
    const ht_tensor *tensor = where.tensor;
    if (tensor->rows < 1 || tensor->rows > MAX_STATED_SIZE || tensor->columns < 1 ||
        tensor->columns > MAX_STATED_SIZE) {
        return ht_fail(error, HT_ERROR_MODEL, "%s: tensor %s must have 1 to %d rows and columns", path_of(where), name,
                       MAX_STATED_SIZE);
    }
    *shape = (ht_shape){(int)tensor->rows, (int)tensor->columns};
    return true;
}

static float *read_stored(place where, const char *name, ht_shape shape, ht_error *error) {
    if (!require(where, name, error)) {
        return NULL;
    }
    const ht_tensor *tensor = where.tensor;
    if (tensor->dimensions > 2 || tensor->rows != (uint64_t)shape.rows || tensor->columns != (uint64_t)shape.columns) {
        ht_set_error(error, HT_ERROR_MODEL, "%s: tensor %s is %" PRIu64 " x %" PRIu64 "%s, but the model needs %d x %d",
                     path_of(where), tensor->name, tensor->rows, tensor->columns,
                     tensor->dimensions > 2 ? " in more than two dimensions" : "", shape.rows, shape.columns);
        return NULL;
    }
    /* Only a known type's shape has been checked against the file's size. The read refuses the others. */
    float *values = malloc((tensor->dtype == HT_DTYPE_OTHER ? 1 : tensor->rows * tensor->columns) * sizeof *values);
    if (!(values ? ht_safetensors_read(where.file, tensor, values, error) : ht_fail_memory(error))) {
        free(values);
        return NULL;
    }
    return values;
}

static bool apply_scales(place where, float *values, ht_shape shape, ht_error *error) {
    tensor_name row_name = joined(where.tensor->name, "_scale");
    tensor_name column_name = joined(where.tensor->name, "_column_scale");
    place row_place = {where.file, ht_safetensors_find(where.file, row_name.text)};
    place column_place = {where.file, ht_safetensors_find(where.file, column_name.text)};
    float *rows = read_stored(row_place, row_name.text, (ht_shape){shape.rows, 1}, error);
    float *columns = rows && column_place.tensor
                         ? read_stored(column_place, column_name.text, (ht_shape){shape.columns, 1}, error)
                         : NULL;
    bool read = rows && (columns || !column_place.tensor);
    for (int r = 0; read && r < shape.rows; r++) {
        float *row = values + (size_t)r * shape.columns;
        float scale = rows[r];
        for (int c = 0; c < shape.columns; c++) {
            row[c] *= columns ? scale * columns[c] : scale;
        }
    }
    free(rows);
    free(columns);
    return read;
}

static float *read_scaled(const ht_model *model, const char *name, ht_shape shape, ht_error *error) {
    place where = find(model, name);
    float *values = read_stored(where, name, shape, error);
    if (values && where.tensor && where.tensor->dtype == HT_DTYPE_I8 && !apply_scales(where, values, shape, error)) {
        free(values);
        return NULL;
    }
    return values;
}

void ht_add_product(float *out, ht_shape shape, const float *left, const float *right, int inner) {
    size_t width = (size_t)shape.columns;
    for (int r = 0; r < shape.rows; r++) {
        float *restrict row = out + r * width;
        const float *factors = left + (size_t)r * inner;
        int k = 0;
        /* Four at a time, because merging adapters is much of BERT-base's start. */
        for (; k + 4 <= inner; k += 4) {
            const float *terms = right + k * width;
            for (size_t c = 0; c < width; c++) {
                row[c] += (factors[k] * terms[c] + factors[k + 1] * terms[width + c]) +
                          (factors[k + 2] * terms[2 * width + c] + factors[k + 3] * terms[3 * width + c]);
            }
        }
        for (; k < inner; k++) {
            for (size_t c = 0; c < width; c++) {
                row[c] += factors[k] * right[k * width + c];
            }
        }
    }
}

static bool merge_adapter(const ht_model *model, const char *name, float *values, ht_shape shape, ht_error *error) {
    tensor_name a_name = replace_ending(name, ".weight", ".lora_a");
    tensor_name b_name = replace_ending(name, ".weight", ".lora_b");
    if (!ht_tensor_exists(model, a_name.text) && !ht_tensor_exists(model, b_name.text)) {
        return true;
    }
    ht_shape a_shape;
    if (!ht_tensor_shape(model, a_name.text, &a_shape, error)) {
        return false;
    }
    int rank = a_shape.rows;
    float *a = read_scaled(model, a_name.text, (ht_shape){rank, shape.columns}, error);
    float *b = a ? read_scaled(model, b_name.text, (ht_shape){shape.rows, rank}, error) : NULL;
    bool read = b != NULL;
    if (read) {
        ht_add_product(values, shape, b, a, rank);
    }
    free(a);
    free(b);
    return read;
}

float *ht_tensor_read(const ht_model *model, const char *name, ht_shape shape, ht_error *error) {
    float *values = read_scaled(model, name, shape, error);
    if (values && !merge_adapter(model, name, values, shape, error)) {
        free(values);
        return NULL;
    }
    return values;
}
