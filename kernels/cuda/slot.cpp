#include "kernels/cuda/slot.h"

#include <algorithm>
#include <cstring>

using namespace ht;

namespace {

/* Waking a thread costs tens of microseconds. That matters to a batch this small, if nothing else needs the core. */
constexpr int MAX_SPIN_PIECES = 512;

size_t outcome_bytes(size_t candidates) {
    return sizeof(Counters) + candidates * sizeof(ht_candidate);
}

ht_candidate *list_after(Counters *counters) {
    return reinterpret_cast<ht_candidate *>(counters + 1);
}

} // namespace

ht_slot::ht_slot(const Model &model)
    : model_(model), buckets_(bucket_sizes(model.info.batch_pieces)), packer_(buckets_.back()),
      host_batch_(stream_.allocate_pinned(packed_bytes(buckets_.back()))),
      device_batch_(stream_.allocate(packed_bytes(buckets_.back()))),
      host_counters_(static_cast<Counters *>(stream_.allocate_pinned(outcome_bytes(model.info.candidates)))),
      device_counters_(static_cast<Counters *>(stream_.allocate(outcome_bytes(model.info.candidates)))),
      scratch_(stream_.allocate_rows(buckets_.back(), std::max(model.widest_product, 1), model.number)),
      matmul_(model.device, stream_, model.time_algorithms) {
    for (const ht_lstm &lstm : model.lstms) {
        runners_.try_emplace(&lstm, lstm, stream_, buckets_.back(), model.longest_sentence);
    }
    check(cudaEventCreateWithFlags(spin_event_.receive(), cudaEventDisableTiming), "creating an event");
    check(cudaEventCreateWithFlags(blocking_event_.receive(), cudaEventDisableTiming | cudaEventBlockingSync),
          "creating an event");
}

ht_slot::~ht_slot() {
    (void)cudaStreamSynchronize(stream_);
}

ht_buffer *ht_slot::add_buffer(ht_rows rows, int columns, unsigned readers) {
    model_.device.make_current();
    Number number = readers & HT_READ_AS_LOGITS ? Number::FP32 : model_.number;
    return &buffers_.emplace_back(ht_buffer{stream_.allocate_rows(buckets_.back(), columns, number), rows});
}

void ht_slot::write(ht_buffer &buffer, const float *values, int rows) {
    model_.device.make_current();
    stream_.upload(buffer.values, values, rows);
}

void ht_slot::read(const ht_buffer &buffer, float *values, int rows) {
    model_.device.make_current();
    stream_.download(values, buffer.values, rows);
}

Sink ht_slot::sink(ht_selection selection) const {
    return {device_counters_, list_after(device_counters_), model_.info.candidates, selection.decoder, selection.gate,
            selection.floor};
}

Pass ht_slot::pass_for(int bucket) const {
    return {stream_, bucket, batch_layout(device_batch_, bucket)};
}

/* A graph copies back a fixed number of candidates, more than a usual batch has. `wait` copies any others. */
size_t ht_slot::candidates_in_graph(int bucket) const {
    return std::min(2 * bucket, model_.info.candidates);
}

void ht_slot::record(Plan &plan, ht_program program, const void *context) {
    plan.add([this](const Pass &pass) {
        check(cudaMemcpyAsync(device_batch_, host_batch_, packed_bytes(pass.bucket), cudaMemcpyHostToDevice, stream_),
              "copying a batch");
        check(cudaMemsetAsync(device_counters_, 0, sizeof(Counters), stream_), "copying a batch");
    });
    recording_ = &plan;
    program(this, context);
    recording_ = nullptr;
    if (failed_) {
        throw Fault(fault_);
    }
    plan.add([this](const Pass &pass) {
        size_t bytes = outcome_bytes(candidates_in_graph(pass.bucket));
        check(cudaMemcpyAsync(host_counters_, device_counters_, bytes, cudaMemcpyDeviceToHost, stream_),
              "copying candidates");
    });
}

const Plan &ht_slot::plan_for(ht_program program, const void *context) {
    for (const Recorded &known : programs_) {
        if (known.program == program && known.context == context) {
            return known.plan;
        }
    }
    Plan &plan = programs_.emplace_back(Recorded{program, context, {}}).plan;
    record(plan, program, context);
    memset(host_batch_, 0, packed_bytes(buckets_.back())); /* The warm-ups get a batch of no sentences. */
    for (int bucket : buckets_) {
        plan.capture(pass_for(bucket));
    }
    return plan;
}

void ht_slot::submit(const ht_batch &batch, ht_program program, const void *context) {
    auto bucket = std::lower_bound(buckets_.begin(), buckets_.end(), batch.pieces);
    if (bucket == buckets_.end() || batch.sentences < 1 || batch.sentences > max_sentences(*bucket)) {
        fail("a batch of %d pieces in %d sentences is not one that the GPU takes", batch.pieces, batch.sentences);
    }
    model_.device.make_current();
    const Plan &plan = plan_for(program, context);
    Pass pass = pass_for(*bucket);
    packer_.pack(on_host(pass), batch);
    plan.launch(pass, bucket - buckets_.begin());
    running_bucket_ = *bucket;
    done_ = batch.alone && batch.pieces <= MAX_SPIN_PIECES ? spin_event_ : blocking_event_;
    check(cudaEventRecord(done_, stream_), "starting a batch");
}

ht_outcome ht_slot::wait() {
    model_.device.make_current();
    check(cudaEventSynchronize(done_), "running a batch");
    size_t capacity = model_.info.candidates;
    size_t count = std::min<size_t>(host_counters_->candidates, capacity);
    size_t early = candidates_in_graph(running_bucket_);
    if (count > early) {
        check(cudaMemcpyAsync(list_after(host_counters_) + early, list_after(device_counters_) + early,
                              (count - early) * sizeof(ht_candidate), cudaMemcpyDeviceToHost, stream_),
              "copying candidates");
        stream_.wait("copying candidates");
    }
    return {list_after(host_counters_), static_cast<int32_t>(count), host_counters_->candidates > capacity,
            host_counters_->not_finite != 0};
}
