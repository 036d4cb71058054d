/* The table of operations that the engine calls. Exceptions become faults here. */
#include "kernels/cuda/operations.h"
#include "kernels/cuda/slot.h"

struct ht_backend {
    ht::Model model;
    std::list<ht_slot> slots; /* Destroyed before the weights that they read. */
};

namespace ht {
namespace {

/* What `make` returns, or NULL. */
template <class Make>
auto create_on_device(ht_backend *backend, ht_fault *fault, Make make) {
    decltype(make(backend->model)) created = nullptr;
    attempt(fault, [&] {
        backend->model.device.make_current();
        created = make(backend->model);
    });
    return created;
}

ht_backend *open_backend(const ht_backend_options *options, ht_backend_info *info, ht_fault *fault) {
    ht_backend *backend = nullptr;
    attempt(fault, [&] {
        backend = new ht_backend{Model(*options), {}};
        *info = backend->model.info;
    });
    return backend;
}

void close_backend(ht_backend *backend) {
    if (backend) {
        (void)cudaSetDevice(backend->model.device.index);
        delete backend;
    }
}

ht_matrix *new_matrix(ht_backend *backend, const float *weights, const float *bias, int outputs, int inputs,
                      bool precise, ht_fault *fault) {
    return create_on_device(backend, fault,
                            [&](Model &model) { return model.add_matrix(weights, bias, outputs, inputs, precise); });
}

ht_table *new_table(ht_backend *backend, const float *values, int rows, int columns, ht_fault *fault) {
    return create_on_device(backend, fault, [&](Model &model) { return model.add_table(values, rows, columns); });
}

ht_vector *new_vector(ht_backend *backend, const float *values, int count, ht_fault *fault) {
    return create_on_device(backend, fault, [&](Model &model) { return model.add_vector(values, count); });
}

ht_lstm *new_lstm(ht_backend *backend, const ht_lstm_direction directions[2], int inputs, int hidden, ht_fault *fault) {
    return create_on_device(backend, fault, [&](Model &model) { return model.add_lstm(directions, inputs, hidden); });
}

ht_slot *new_slot(ht_backend *backend, ht_fault *fault) {
    return create_on_device(backend, fault, [&](Model &model) { return &backend->slots.emplace_back(model); });
}

ht_buffer *new_buffer(ht_slot *slot, ht_rows rows, int columns, unsigned readers, ht_fault *fault) {
    ht_buffer *buffer = nullptr;
    attempt(fault, [&] { buffer = slot->add_buffer(rows, columns, readers); });
    return buffer;
}

/* A fault here is reported by the wait. */
void submit(ht_slot *slot, const ht_batch *batch, ht_program program, const void *context) {
    slot->guarded([&] { slot->submit(*batch, program, context); });
}

bool wait_for_batch(ht_slot *slot, ht_outcome *outcome, ht_fault *fault) {
    return slot->guarded([&] { *outcome = slot->wait(); }, fault);
}

bool write_rows(ht_slot *slot, ht_buffer *buffer, const float *values, int rows, ht_fault *fault) {
    return slot->guarded([&] { slot->write(*buffer, values, rows); }, fault);
}

bool read_rows(ht_slot *slot, const ht_buffer *buffer, float *values, int rows, ht_fault *fault) {
    return slot->guarded([&] { slot->read(*buffer, values, rows); }, fault);
}

ht_ops make_table() {
    ht_ops ops{};
    ops.abi = HT_BACKEND_ABI;
    ops.open = open_backend;
    ops.close = close_backend;
    ops.new_matrix = new_matrix;
    ops.new_table = new_table;
    ops.new_vector = new_vector;
    ops.new_lstm = new_lstm;
    ops.new_slot = new_slot;
    ops.new_buffer = new_buffer;
    ops.submit = submit;
    ops.wait = wait_for_batch;
    ops.write = write_rows;
    ops.read = read_rows;
    add_operations(ops);
    return ops;
}

} // namespace
} // namespace ht

const ht_ops *ht_module_ops() {
    static const ht_ops ops = ht::make_table();
    return &ops;
}
