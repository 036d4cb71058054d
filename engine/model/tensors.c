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

static tensor_name in_family(const ht_encoder_family *family, const char *name) {
    tensor_name result = joined(name, "");
    for (const ht_rename *rename = family->tensor_names; rename && rename->berts; rename++) {
        tensor_name before = result;
        const char *part = strstr(before.text, rename->berts);
        if (part) {
            snprintf(result.text, sizeof result.text, "%.*s%s%s", (int)(part - before.text), before.text, rename->own,
                     part + strlen(rename->berts));
        }
    }
    return result;
}

static const ht_tensor *find_in(const ht_safetensors *file, const ht_encoder_family *family, const char *name) {
    /* The first BERT checkpoints kept TensorFlow's names for a layer norm. */
    const tensor_name variants[] = {
        joined(name, ""),
        in_family(family, name),
        replace_ending(name, "LayerNorm.weight", "LayerNorm.gamma"),
        replace_ending(name, "LayerNorm.bias", "LayerNorm.beta"),
    };
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        if (!variants[i].text[0]) {
            continue;
        }
        const ht_tensor *found = ht_safetensors_find(file, variants[i].text);
        if (!found) {
            tensor_name prefixed = joined(family->tensor_prefix, variants[i].text);
            found = ht_safetensors_find(file, prefixed.text);
        }
        if (found) {
            return found;
        }
    }
    return NULL;
}

static place find(const ht_model *model, const char *name) {
    const ht_encoder_family *family = model->encoder.family;
    for (size_t i = 0; i < model->weights.count; i++) {
        const ht_tensor *own = find_in(model->weights.items[i], family, name);
        if (own) {
            return (place){model->weights.items[i], own};
        }
    }
    if (model->base.count > 0) {
        const ht_safetensors *base = model->base.items[model->base.count - 1];
        const ht_tensor *inherited = find_in(base, family, name);
        if (inherited) {
            return (place){base, inherited};
        }
    }
    return (place){model->weights.items[0], NULL};
}

static const char *path_of(place where) {
    return ht_safetensors_file(where.file)->path.text;
}

static bool require(place where, const char *name, ht_error *error) {
    if (!where.tensor) {
        return ht_fail(error, HT_ERROR_MODEL, "%s: it has no tensor %s", path_of(where), name);
    }
    return true;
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

struct ht_tensor_reader {
    place where;
    ht_shape shape;
    float *row_scales, *column_scales; /* For I8. The second is optional. */
    float *lora_a, *lora_b;            /* (rank, columns) and (rows, rank), if there is an adapter. */
    int rank;
};

static bool check_tensor(place where, const char *name, ht_shape shape, ht_error *error) {
    if (!require(where, name, error)) {
        return false;
    }
    const ht_tensor *tensor = where.tensor;
    if (tensor->dimensions > 2 || tensor->rows != (uint64_t)shape.rows || tensor->columns != (uint64_t)shape.columns) {
        return ht_fail(error, HT_ERROR_MODEL,
                       "%s: tensor %s is %" PRIu64 " x %" PRIu64 "%s, but the model needs %d x %d", path_of(where),
                       tensor->name, tensor->rows, tensor->columns,
                       tensor->dimensions > 2 ? " in more than two dimensions" : "", shape.rows, shape.columns);
    }
    if (tensor->dtype == HT_DTYPE_OTHER) {
        return ht_fail(error, HT_ERROR_MODEL, "%s: tensor %s is %s; it must be F32, F16, BF16 or I8", path_of(where),
                       tensor->name, tensor->dtype_name);
    }
    return true;
}

static void destroy(ht_tensor_reader *reader) {
    free(reader->row_scales);
    free(reader->column_scales);
    free(reader->lora_a);
    free(reader->lora_b);
}

bool ht_tensor_read_rows(const ht_tensor_reader *reader, int first, int count, float *out, ht_error *error) {
    size_t width = (size_t)reader->shape.columns;
    if (!ht_safetensors_read(reader->where.file, reader->where.tensor, first * width, count * width, out, error)) {
        return false;
    }
    const float *columns = reader->column_scales;
    for (int r = 0; reader->row_scales && r < count; r++) {
        float *row = out + r * width;
        float scale = reader->row_scales[first + r];
        for (size_t c = 0; c < width; c++) {
            row[c] *= columns ? scale * columns[c] : scale;
        }
    }
    if (reader->lora_b) {
        ht_add_product(out, (ht_shape){count, (int)width}, reader->lora_b + (size_t)first * reader->rank,
                       reader->lora_a, reader->rank);
    }
    return true;
}

static float *read_all(const ht_tensor_reader *reader, ht_error *error) {
    float *values = malloc((size_t)reader->shape.rows * reader->shape.columns * sizeof *values);
    if (!values) {
        ht_set_no_memory(error);
        return NULL;
    }
    if (!ht_tensor_read_rows(reader, 0, reader->shape.rows, values, error)) {
        free(values);
        return NULL;
    }
    return values;
}

static float *read_scales(const ht_safetensors *file, const char *name, int count, ht_error *error) {
    ht_tensor_reader scales = {.where = {file, ht_safetensors_find(file, name)}, .shape = {count, 1}};
    if (!check_tensor(scales.where, name, scales.shape, error)) {
        return NULL;
    }
    return read_all(&scales, error);
}

/* The tensor as it is stored, with its scales but no adapter. */
static bool open_scaled(ht_tensor_reader *reader, const ht_model *model, const char *name, ht_shape shape,
                        ht_error *error) {
    place where = find(model, name);
    *reader = (ht_tensor_reader){.where = where, .shape = shape};
    if (!check_tensor(where, name, shape, error)) {
        return false;
    }
    if (where.tensor->dtype != HT_DTYPE_I8) {
        return true;
    }
    tensor_name row_name = joined(where.tensor->name, "_scale");
    tensor_name column_name = joined(where.tensor->name, "_column_scale");
    reader->row_scales = read_scales(where.file, row_name.text, shape.rows, error);
    if (!reader->row_scales) {
        return false;
    }
    if (!ht_safetensors_find(where.file, column_name.text)) {
        return true;
    }
    reader->column_scales = read_scales(where.file, column_name.text, shape.columns, error);
    return reader->column_scales != NULL;
}

static float *read_scaled(const ht_model *model, const char *name, ht_shape shape, ht_error *error) {
    ht_tensor_reader reader;
    float *values = NULL;
    if (open_scaled(&reader, model, name, shape, error)) {
        values = read_all(&reader, error);
    }
    destroy(&reader);
    return values;
}

static bool read_adapter(ht_tensor_reader *reader, const ht_model *model, const char *name, ht_error *error) {
    tensor_name a_name = replace_ending(name, ".weight", ".lora_a");
    tensor_name b_name = replace_ending(name, ".weight", ".lora_b");
    if (!ht_tensor_exists(model, a_name.text) && !ht_tensor_exists(model, b_name.text)) {
        return true;
    }
    ht_shape a_shape;
    if (!ht_tensor_shape(model, a_name.text, &a_shape, error)) {
        return false;
    }
    reader->rank = a_shape.rows;
    reader->lora_a = read_scaled(model, a_name.text, (ht_shape){reader->rank, reader->shape.columns}, error);
    if (!reader->lora_a) {
        return false;
    }
    reader->lora_b = read_scaled(model, b_name.text, (ht_shape){reader->shape.rows, reader->rank}, error);
    return reader->lora_b != NULL;
}

ht_tensor_reader *ht_tensor_open(const ht_model *model, const char *name, ht_shape shape, ht_error *error) {
    ht_tensor_reader *reader = malloc(sizeof *reader);
    if (!reader) {
        ht_set_no_memory(error);
        return NULL;
    }
    if (!open_scaled(reader, model, name, shape, error) || !read_adapter(reader, model, name, error)) {
        ht_tensor_close(reader);
        return NULL;
    }
    return reader;
}

void ht_tensor_close(ht_tensor_reader *reader) {
    if (reader) {
        destroy(reader);
        free(reader);
    }
}

const ht_file *ht_tensor_file(const ht_tensor_reader *reader) {
    return ht_safetensors_file(reader->where.file);
}

float *ht_tensor_read(const ht_model *model, const char *name, ht_shape shape, ht_error *error) {
    ht_tensor_reader *reader = ht_tensor_open(model, name, shape, error);
    if (!reader) {
        return NULL;
    }
    float *values = read_all(reader, error);
    ht_tensor_close(reader);
    return values;
}
