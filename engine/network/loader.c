#include "engine/network/loader.h"

#include "engine/base/error.h"

#include <stdarg.h>
#include <stdlib.h>

typedef struct {
    char text[256];
} full_name;

static full_name in_scope(const ht_loader *loader, const char *name, const char *ending) {
    full_name full;
    snprintf(full.text, sizeof full.text, "%s%s%s", loader->scope, name, ending);
    return full;
}

void ht_loader_run_out_of_memory(ht_loader *loader) {
    loader->failed = true;
    ht_set_no_memory(loader->error);
}

void ht_loader_enter(ht_loader *loader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(loader->scope, sizeof loader->scope, format, arguments);
    va_end(arguments);
}

void ht_loader_release(ht_loader *loader) {
    while (loader->held.count > 0) {
        free(loader->held.items[--loader->held.count]);
    }
}

void ht_loader_refuse(ht_loader *loader, const char *name, const char *fault) {
    if (!loader->failed) {
        full_name full = in_scope(loader, name, "");
        ht_set_error(loader->error, HT_ERROR_MODEL, "%s: tensor %s %s", ht_tensor_path(loader->model, full.text),
                     full.text, fault);
        loader->failed = true;
    }
}

bool ht_loader_has(const ht_loader *loader, const char *name) {
    full_name full = in_scope(loader, name, "");
    return ht_tensor_exists(loader->model, full.text);
}

ht_shape ht_loader_shape(ht_loader *loader, const char *name) {
    full_name full = in_scope(loader, name, "");
    ht_shape shape = {1, 1};
    if (!loader->failed && !ht_tensor_shape(loader->model, full.text, &shape, loader->error)) {
        loader->failed = true;
    }
    return shape;
}

static bool can_hold_more(ht_loader *loader) {
    if (!loader->failed && !ht_array_reserve(&loader->held, 1)) {
        ht_loader_run_out_of_memory(loader);
    }
    return !loader->failed;
}

static float *read_named(ht_loader *loader, full_name name, ht_shape shape) {
    if (!can_hold_more(loader)) {
        return NULL;
    }
    float *values = ht_tensor_read(loader->model, name.text, shape, loader->error);
    loader->failed = !values;
    return loader->held.items[loader->held.count++] = values;
}

float *ht_read_floats(ht_loader *loader, const char *name, int rows, int columns) {
    return read_named(loader, in_scope(loader, name, ""), (ht_shape){rows, columns});
}

float *ht_fill_floats(ht_loader *loader, size_t count, float value) {
    if (!can_hold_more(loader)) {
        return NULL;
    }
    float *values = reallocarray(NULL, count, sizeof *values);
    if (!values) {
        ht_loader_run_out_of_memory(loader);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = value;
    }
    return loader->held.items[loader->held.count++] = values;
}

ht_linear ht_read_linear(ht_loader *loader, const char *name, int outputs, int inputs) {
    ht_linear linear = {.shape = {outputs, inputs}};
    linear.weights = read_named(loader, in_scope(loader, name, ".weight"), linear.shape);
    linear.bias = read_named(loader, in_scope(loader, name, ".bias"), (ht_shape){outputs, 1});
    return linear;
}

static void *checked(ht_loader *loader, void *made) {
    if (!made) {
        loader->failed = true;
        ht_set_error(loader->error, HT_ERROR_DEVICE, "%s", loader->fault.message);
    }
    return made;
}

/* Calls one of the back end's constructors, unless there has been a fault. */
#define PUT(loader, constructor, ...) \
    ((loader)->failed ? NULL          \
                      : checked(loader, (loader)->ops->constructor((loader)->backend, __VA_ARGS__, &(loader)->fault)))

ht_matrix *ht_put_matrix(ht_loader *loader, ht_linear linear, ht_matrix_kind kind) {
    return PUT(loader, new_matrix, linear.weights, linear.bias, linear.shape.rows, linear.shape.columns,
               kind == HT_MATRIX_PRECISE);
}

ht_table *ht_put_table(ht_loader *loader, const float *values, int rows, int columns) {
    return PUT(loader, new_table, values, rows, columns);
}

ht_vector *ht_put_vector(ht_loader *loader, const float *values, int count) {
    return PUT(loader, new_vector, values, count);
}

ht_lstm *ht_put_lstm(ht_loader *loader, const ht_lstm_direction directions[2], int inputs, int hidden) {
    return PUT(loader, new_lstm, directions, inputs, hidden);
}

ht_norm ht_put_norm(ht_loader *loader, const float *gain, const float *bias, int width) {
    ht_norm norm = {.epsilon = loader->model->encoder.epsilon};
    norm.gain = ht_put_vector(loader, gain, width);
    norm.bias = ht_put_vector(loader, bias, width);
    return norm;
}

ht_matrix *ht_load_matrix(ht_loader *loader, const char *name, int outputs, int inputs, ht_matrix_kind kind) {
    return ht_put_matrix(loader, ht_read_linear(loader, name, outputs, inputs), kind);
}

ht_table *ht_load_lazy_table(ht_loader *loader, const char *name, ht_shape shape, ht_disk_table **source) {
    if (loader->failed) {
        return NULL;
    }
    full_name full = in_scope(loader, name, "");
    *source = ht_disk_table_open(loader->model, full.text, shape, loader->error);
    loader->failed = !*source;
    return PUT(loader, new_lazy_table, ht_disk_table_read, *source);
}

ht_vector *ht_load_vector(ht_loader *loader, const char *name, int rows, int columns) {
    const float *values = ht_read_floats(loader, name, rows, columns);
    if ((long long)rows * columns > INT_MAX) {
        ht_loader_refuse(loader, name, "is too large");
        return NULL;
    }
    return ht_put_vector(loader, values, rows * columns);
}

ht_buffer_id ht_plan_buffer(ht_loader *loader, ht_rows rows, int columns, unsigned readers) {
    if (!loader->failed && !ht_array_push(loader->buffers, (ht_buffer_plan){rows, columns, readers})) {
        ht_loader_run_out_of_memory(loader);
    }
    return (ht_buffer_id)loader->buffers->count - 1;
}
