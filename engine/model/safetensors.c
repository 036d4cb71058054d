#include "engine/model/safetensors.h"

#include "engine/base/error.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors are little-endian");

enum { MAX_HEADER_BYTES = 16 << 20, CHUNK_VALUES = 8192 };

static const struct {
    const char *name;
    size_t bytes;
} DTYPES[HT_DTYPE_OTHER] = {{"F32", 4}, {"F16", 2}, {"BF16", 2}, {"I8", 1}};

struct ht_safetensors {
    ht_file *file;
    json_t *header;     /* Owns the names. */
    ht_tensor *tensors; /* By name. */
    size_t count;
};

#define fail_in(tensors, error, format, ...) \
    ht_fail(error, HT_ERROR_MODEL, "%s: " format, (tensors)->file->path.text, __VA_ARGS__)

static bool read_header_size(const ht_safetensors *self, uint64_t *size, ht_error *error) {
    if (self->file->size < sizeof *size) {
        return fail_in(self, error, "it is cut short: it has only %" PRIu64 " bytes", self->file->size);
    }
    if (!ht_file_read(self->file, 0, size, sizeof *size, error)) {
        return false;
    }
    if (memcmp(size, "version ", sizeof *size) == 0) {
        return fail_in(self, error, "%s", "it is a Git LFS pointer, not the weights: run `git lfs pull`");
    }
    if (*size > MAX_HEADER_BYTES) {
        return fail_in(self, error, "it is not a safetensors file: its header claims %" PRIu64 " bytes", *size);
    }
    if (*size > self->file->size - sizeof *size) {
        return fail_in(self, error, "it is cut short: its header alone needs %" PRIu64 " bytes", *size);
    }
    return true;
}

static bool read_header(ht_safetensors *self, uint64_t size, ht_error *error) {
    char *text = malloc(size + 1);
    if (!text) {
        return ht_fail_memory(error);
    }
    if (!ht_file_read(self->file, sizeof size, text, size, error)) {
        free(text);
        return false;
    }
    json_error_t fault;
    self->header = json_loadb(text, size, JSON_REJECT_DUPLICATES, &fault);
    free(text);
    if (!json_is_object(self->header)) {
        return fail_in(self, error, "its header is damaged: %s", self->header ? "not a JSON object" : fault.text);
    }
    return true;
}

static bool read_size(const json_t *value, uint64_t *size) {
    *size = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool read_shape(const json_t *shape, ht_tensor *tensor) {
    tensor->dimensions = json_array_size(shape);
    tensor->rows = tensor->columns = 1;
    for (size_t i = 0; i < tensor->dimensions; i++) {
        uint64_t *product = i == 0 ? &tensor->rows : &tensor->columns;
        uint64_t size = 0;
        if (!read_size(json_array_get(shape, i), &size) || __builtin_mul_overflow(*product, size, product)) {
            return false;
        }
    }
    return json_is_array(shape);
}

static bool fills_its_bytes(const ht_tensor *tensor) {
    if (tensor->dtype == HT_DTYPE_OTHER) {
        return true; /* It is never read. */
    }
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(tensor->rows, tensor->columns, &bytes) ||
        __builtin_mul_overflow(bytes, DTYPES[tensor->dtype].bytes, &bytes)) {
        return false;
    }
    return bytes == tensor->end - tensor->start;
}

static bool add_tensor(ht_safetensors *self, const char *name, const json_t *entry, uint64_t data, ht_error *error) {
    ht_tensor tensor = {.name = name, .dtype_name = json_string_value(json_object_get(entry, "dtype"))};
    const json_t *offsets = json_object_get(entry, "data_offsets");
    if (!tensor.dtype_name || !read_shape(json_object_get(entry, "shape"), &tensor) ||
        !read_size(json_array_get(offsets, 0), &tensor.start) || !read_size(json_array_get(offsets, 1), &tensor.end) ||
        tensor.end < tensor.start) {
        return fail_in(self, error, "tensor %s has no valid dtype, shape and data_offsets", name);
    }
    while (tensor.dtype < HT_DTYPE_OTHER && strcmp(tensor.dtype_name, DTYPES[tensor.dtype].name) != 0) {
        tensor.dtype++;
    }
    tensor.start += data;
    tensor.end += data;
    if (!fills_its_bytes(&tensor)) {
        return fail_in(self, error, "the shape of tensor %s does not fit its %" PRIu64 " bytes", name,
                       tensor.end - tensor.start);
    }
    if (tensor.end > self->file->size) {
        return fail_in(self, error, "it is cut short: it has %" PRIu64 " bytes, and tensor %s ends at %" PRIu64,
                       self->file->size, name, tensor.end);
    }
    self->tensors[self->count++] = tensor;
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const ht_tensor *)a)->name, ((const ht_tensor *)b)->name);
}

static int by_place(const void *first, const void *second) {
    const ht_tensor *a = first;
    const ht_tensor *b = second;
    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    return (a->end > b->end) - (a->end < b->end);
}

/* With no byte in two tensors, the memory that a model takes is bounded by its file. */
static bool check_layout(ht_safetensors *self, uint64_t end, ht_error *error) {
    qsort(self->tensors, self->count, sizeof *self->tensors, by_place);
    for (size_t i = 0; i < self->count; end = self->tensors[i++].end) {
        if (self->tensors[i].start != end) {
            return fail_in(self, error, "tensor %s does not start where the one before it ends", self->tensors[i].name);
        }
    }
    if (end != self->file->size) {
        return fail_in(self, error, "it has %" PRIu64 " bytes after its last tensor", self->file->size - end);
    }
    return true;
}

static bool load(ht_safetensors *self, const char *path, ht_error *error) {
    uint64_t size = 0;
    self->file = ht_file_open(path, error);
    if (!self->file || !read_header_size(self, &size, error) || !read_header(self, size, error)) {
        return false;
    }
    self->tensors = calloc(json_object_size(self->header) + 1, sizeof *self->tensors);
    if (!self->tensors) {
        return ht_fail_memory(error);
    }
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach (self->header, name, entry) {
        if (strcmp(name, "__metadata__") != 0 && !add_tensor(self, name, entry, sizeof size + size, error)) {
            return false;
        }
    }
    if (!check_layout(self, sizeof size + size, error)) {
        return false;
    }
    qsort(self->tensors, self->count, sizeof *self->tensors, by_name);
    return true;
}

ht_safetensors *ht_safetensors_open(const char *path, ht_error *error) {
    ht_safetensors *self = calloc(1, sizeof *self);
    if (!self) {
        ht_set_no_memory(error);
        return NULL;
    }
    if (!load(self, path, error)) {
        ht_safetensors_close(self);
        return NULL;
    }
    return self;
}

void ht_safetensors_close(ht_safetensors *tensors) {
    if (tensors) {
        ht_file_close(tensors->file);
        json_decref(tensors->header);
        free(tensors->tensors);
        free(tensors);
    }
}

const ht_file *ht_safetensors_file(const ht_safetensors *tensors) {
    return tensors->file;
}

const ht_tensor *ht_safetensors_find(const ht_safetensors *tensors, const char *name) {
    return bsearch(&(ht_tensor){.name = name}, tensors->tensors, tensors->count, sizeof(ht_tensor), by_name);
}

typedef union {
    uint32_t bits;
    float value;
} float_bits;

typedef union {
    uint16_t halves[CHUNK_VALUES];
    int8_t integers[CHUNK_VALUES];
} chunk;

/* Moving the bits and then multiplying gets subnormal numbers right, with no branch. */
static float from_half(uint32_t half) {
    float_bits result = {.bits = (half & 0x7fffU) << 13U};
    result.value *= 0x1p112F;
    result.bits |= (half & 0x8000U) << 16U | ((half & 0x7c00U) == 0x7c00U ? 0x7f800000U : 0);
    return result.value;
}

static void widen(ht_dtype dtype, const chunk *restrict stored, size_t count, float *restrict out) {
    for (size_t i = 0; dtype == HT_DTYPE_F16 && i < count; i++) {
        out[i] = from_half(stored->halves[i]);
    }
    for (size_t i = 0; dtype == HT_DTYPE_BF16 && i < count; i++) {
        out[i] = (float_bits){.bits = (uint32_t)stored->halves[i] << 16U}.value;
    }
    for (size_t i = 0; dtype == HT_DTYPE_I8 && i < count; i++) {
        out[i] = stored->integers[i];
    }
}

static bool all_finite(const float *values, size_t count) {
    unsigned others = 0;
    for (size_t i = 0; i < count; i++) {
        others |= ((float_bits){.value = values[i]}.bits & 0x7f800000U) == 0x7f800000U;
    }
    return !others;
}

bool ht_safetensors_read(const ht_safetensors *tensors, const ht_tensor *tensor, size_t first, size_t count, float *out,
                         ht_error *error) {
    size_t bytes = DTYPES[tensor->dtype].bytes;
    chunk stored;
    for (size_t done = 0; done < count; done += CHUNK_VALUES) {
        size_t part = count - done < CHUNK_VALUES ? count - done : CHUNK_VALUES;
        void *target = tensor->dtype == HT_DTYPE_F32 ? (void *)(out + done) : &stored;
        if (!ht_file_read(tensors->file, tensor->start + (first + done) * bytes, target, part * bytes, error)) {
            return false;
        }
        widen(tensor->dtype, &stored, part, out + done);
        if (tensor->dtype != HT_DTYPE_I8 && !all_finite(out + done, part)) {
            return fail_in(tensors, error, "tensor %s holds a NaN or an infinity", tensor->name);
        }
    }
    return true;
}
