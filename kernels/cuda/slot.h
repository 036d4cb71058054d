/*
 * One batch in flight: a stream, its buffers, and the plans of the programs that it has seen.
 *
 * A program is called once, on its first submit. Its operations only add steps to a plan, whose graphs are then made
 * for every bucket. From there on a submit packs the batch into pinned memory and launches a graph.
 */
#ifndef HT_KERNELS_CUDA_SLOT_H
#define HT_KERNELS_CUDA_SLOT_H

#include "kernels/cuda/fault.h"
#include "kernels/cuda/model.h"
#include "kernels/cuda/packing.h"
#include "kernels/cuda/plan.h"
#include "kernels/cuda/products.h"

#include <map>

struct ht_slot {
  public:
    explicit ht_slot(const ht::Model &model);
    ~ht_slot();

    ht_buffer *add_buffer(ht_rows rows, int columns, unsigned readers);
    void write(ht_buffer &buffer, const float *values, int rows);
    void read(const ht_buffer &buffer, float *values, int rows);
    void submit(const ht_batch &batch, ht_program program, const void *context);
    ht_outcome wait();

    /* Once an action has failed, the slot keeps its fault and runs no other. */
    template <class Action>
    bool guarded(Action action, ht_fault *fault = nullptr) noexcept {
        if (!failed_) {
            failed_ = !ht::attempt(&fault_, action);
        }
        if (failed_ && fault) {
            *fault = fault_;
        }
        return !failed_;
    }

    /* ---- For the operations, while a program is recorded ---- */

    ht::Plan &recording() {
        return *recording_;
    }

    ht::Matmul &matmul() {
        return matmul_;
    }

    /* A buffer for a product that only the next kernel reads. */
    ht::Rows scratch(int columns) const {
        return {scratch_.data, columns, scratch_.number};
    }

    ht::LstmRunner &runner(const ht_lstm *lstm) {
        return runners_.at(lstm);
    }

    ht::Batch on_host(const ht::Pass &pass) const {
        return ht::batch_layout(host_batch_, pass.bucket);
    }

    ht::Sink sink(ht_selection selection) const;

  private:
    ht::Pass pass_for(int bucket) const;
    const ht::Plan &plan_for(ht_program program, const void *context);
    void record(ht::Plan &plan, ht_program program, const void *context);
    size_t candidates_in_graph(int bucket) const;

    const ht::Model &model_;
    const std::vector<int> buckets_;
    ht::Stream stream_; /* Owns the memory, so it comes before all that use it. */
    ht::Packer packer_;
    void *host_batch_, *device_batch_;
    ht::Counters *host_counters_, *device_counters_; /* Each is followed by its list of candidates. */
    ht::Rows scratch_;
    ht::Matmul matmul_;
    std::map<const ht_lstm *, ht::LstmRunner> runners_;
    std::list<ht_buffer> buffers_;
    ht::Event spin_event_, blocking_event_;

    struct Recorded {
        ht_program program;
        const void *context;
        ht::Plan plan;
    };
    std::list<Recorded> programs_;
    ht::Plan *recording_ = nullptr;

    int running_bucket_ = 0;
    cudaEvent_t done_ = nullptr;
    bool failed_ = false;
    ht_fault fault_{};
};

#endif
