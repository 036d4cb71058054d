/* Puts a model's weights on a back end, and lists the buffers that a slot will need.
 *
 * The first fault is kept and every later call does nothing, so a part of the network is loaded top to bottom and
 * checked once. Floats that a call returns belong to the loader, and are NULL after a fault. */
#ifndef HT_ENGINE_NETWORK_LOADER_H
#define HT_ENGINE_NETWORK_LOADER_H

#include "engine/network/disk_table.h"
#include "kernels/backend.h"

typedef struct {
    ht_rows rows;
    int columns;
    unsigned readers;
} ht_buffer_plan;

typedef HT_ARRAY(ht_buffer_plan) ht_buffer_plans;
typedef int ht_buffer_id; /* An index into the plans, and into each slot's buffers. */

typedef struct {
    const ht_model *model;
    const ht_ops *ops;
    ht_backend *backend;
    ht_buffer_plans *buffers;
    char scope[160]; /* Stands before every name. */
    HT_ARRAY(float *) held;
    ht_fault fault; /* The back end's, if it was the one that failed. */
    ht_error *error;
    bool failed;
} ht_loader;

/* A linear layer on the host. */
typedef struct {
    float *weights, *bias;
    ht_shape shape; /* (outputs, inputs) */
} ht_linear;

/* What a part of the network runs with. */
typedef struct {
    const ht_ops *ops;
    ht_slot *slot;
    ht_buffer *const *buffers;
} ht_pass;

typedef enum { HT_MATRIX_FAST, HT_MATRIX_PRECISE } ht_matrix_kind;

__attribute__((format(printf, 2, 3))) void ht_loader_enter(ht_loader *loader, const char *format, ...);
/* Frees the floats that it has handed out. */
void ht_loader_release(ht_loader *loader);
void ht_loader_refuse(ht_loader *loader, const char *name, const char *fault);
void ht_loader_run_out_of_memory(ht_loader *loader);

bool ht_loader_has(const ht_loader *loader, const char *name);
ht_shape ht_loader_shape(ht_loader *loader, const char *name);

float *ht_read_floats(ht_loader *loader, const char *name, int rows, int columns);
float *ht_fill_floats(ht_loader *loader, size_t count, float value);
ht_linear ht_read_linear(ht_loader *loader, const char *name, int outputs, int inputs);

ht_matrix *ht_put_matrix(ht_loader *loader, ht_linear linear, ht_matrix_kind kind);
ht_table *ht_put_table(ht_loader *loader, const float *values, int rows, int columns);
ht_vector *ht_put_vector(ht_loader *loader, const float *values, int count);
ht_lstm *ht_put_lstm(ht_loader *loader, const ht_lstm_direction directions[2], int inputs, int hidden);
ht_norm ht_put_norm(ht_loader *loader, const float *gain, const float *bias, int width);

/* Read and put in one step. */
ht_matrix *ht_load_matrix(ht_loader *loader, const char *name, int outputs, int inputs, ht_matrix_kind kind);
/* Leaves the table in its file. Only for a back end with new_lazy_table. The caller closes *source after the back end.
 */
ht_table *ht_load_lazy_table(ht_loader *loader, const char *name, ht_shape shape, ht_disk_table **source);
ht_vector *ht_load_vector(ht_loader *loader, const char *name, int rows, int columns);

ht_buffer_id ht_plan_buffer(ht_loader *loader, ht_rows rows, int columns, unsigned readers);

#endif
