/* The kernels that turn word states into candidates. Few words pass a gate, so most blocks leave at once. */
#include "kernels/cuda/values.cuh"

namespace ht {
namespace {

constexpr int THREADS = 128;
constexpr size_t MAX_SHARED_BYTES = 48 << 10; /* What every architecture gives a block without being asked. */

__device__ __forceinline__ float checked(Counters *counters, float logit) {
    if (!isfinite(logit)) {
        atomicOr(&counters->not_finite, 1ULL);
    }
    return logit;
}

__device__ __forceinline__ void add_candidate(Sink sink, int head, int tail, int type, bool connected, float gate,
                                              float logit) {
    unsigned long long place = atomicAdd(&sink.counters->candidates, 1ULL);
    if (place < static_cast<unsigned long long>(sink.capacity)) {
        sink.list[place] = {head, tail, static_cast<uint16_t>(type), static_cast<uint8_t>(sink.decoder), connected,
                            gate, logit};
    }
}

/* log_softmax(x) = (x − maximum) − log_total, in that order, which loses nothing when the logits are large. */
struct LogSoftmax {
    int best = 0;
    float maximum, log_total;

    __device__ __forceinline__ LogSoftmax(const float *logits, int count) : maximum(logits[0]) {
        for (int i = 1; i < count; i++) {
            if (logits[i] > maximum) {
                best = i;
                maximum = logits[i];
            }
        }
        float total = 0;
        for (int i = 0; i < count; i++) {
            total += expf(logits[i] - maximum);
        }
        log_total = logf(total);
    }

    __device__ __forceinline__ float of(float logit) const {
        return (logit - maximum) - log_total;
    }
};

/* Viterbi, with a thread for each sentence. On the way out, `gaps` holds the best tag before each tag, as two bits. */
__global__ void tag_gaps_kernel(Batch batch, Rows gaps, Rows scores, const float *transitions, Counters *counters) {
    int sentence = blockIdx.x * blockDim.x + threadIdx.x;
    if (sentence >= *batch.sentences) {
        return;
    }
    int first = batch.sentence_words[sentence];
    int last = batch.sentence_words[sentence + 1] - 1;
    Values from_to = load(transitions);
    float outside = 0;
    float inside = 0;
    for (int word = first; word < last; word++) {
        if (word > first) {
            float stay_out = outside + from_to.at[0], enter = outside + from_to.at[1];
            float leave = inside + from_to.at[2], stay_in = inside + from_to.at[3];
            *address<float>(gaps, word, 0) = (leave > stay_out ? 1 : 0) + (stay_in > enter ? 2 : 0);
            outside = leave > stay_out ? leave : stay_out;
            inside = stay_in > enter ? stay_in : enter;
        }
        outside += checked(counters, *address<float>(scores, word, 0));
        inside += checked(counters, *address<float>(scores, word, 1));
    }
    store(gaps, last, 0, Values{});
    int tag = inside > outside;
    for (int word = last - 1; word >= first; word--) {
        int came_from = word > first ? static_cast<int>(*address<float>(gaps, word, 0)) : 0;
        store(gaps, word, 0, Values{{static_cast<float>(tag)}});
        tag = came_from >> tag & 1;
    }
}

__device__ __forceinline__ float tail_product(const Tails &inputs, int head, int tail, int type) {
    int width = inputs.normed.columns;
    const float *weights = inputs.tail + type * width;
    float sum = 0;
    for (int column = 0; column < width; column += LANE_COLUMNS) {
        Values normed = load(inputs.normed, tail, column);
        Values gains = load(inputs.gains, head, column);
#pragma unroll
        for (int i = 0; i < LANE_COLUMNS; i++) {
            if (column + i < width) {
                sum += normed.at[i] * gains.at[i] * weights[column + i];
            }
        }
    }
    return sum;
}

/* A block takes a head, and a thread one tail as one type. */
__global__ void link_tails_kernel(Batch batch, Tails inputs, int distances, Sink sink) {
    int head = blockIdx.x;
    if (head >= *batch.words.rows) {
        return;
    }
    float gate = checked(sink.counters, get(inputs.heads, head, 0));
    int types = inputs.shifts.columns;
    int spans = gate >= sink.gate ? (batch.sentence_end[head] - head) * types : 0;
    for (int span = threadIdx.x; span < spans; span += blockDim.x) {
        int distance = span / types;
        int type = span % types;
        float logit = tail_product(inputs, head, head + distance, type) + get(inputs.shifts, head, type) +
                      inputs.distance[min(distance, distances - 1) * types + type];
        if (checked(sink.counters, logit) >= sink.floor) {
            add_candidate(sink, head, head + distance, type, true, gate, logit);
        }
    }
}

/* One pair, by one warp. */
__device__ __forceinline__ void classify(const Regions &inputs, int head, int tail, bool connected, float gate,
                                         Sink sink) {
    int width = inputs.heads.columns;
    float *features = shared_floats();
    float *logits = features + width;
    for (int column = threadIdx.x; column < width; column += WARP) {
        float inside = 0;
        for (int word = head; word <= tail; word++) {
            inside += get(inputs.insides, word, column);
        }
        features[column] =
            gelu(get(inputs.heads, head, column) + get(inputs.tails, tail, column) + inside / (tail - head + 1));
    }
    __syncwarp();
    for (int label = threadIdx.x; label <= inputs.types; label += WARP) {
        float logit = inputs.classifier_bias[label];
        for (int column = 0; column < width; column++) {
            logit += features[column] * inputs.classifier[label * width + column];
        }
        logits[label] = checked(sink.counters, logit);
    }
    __syncwarp();
    /* The next pair writes its logits only after its own first barrier, so none is needed after this. */
    if (static_cast<int>(threadIdx.x) < inputs.types) {
        LogSoftmax softmax(logits, 1 + inputs.types);
        for (int type = threadIdx.x; type < inputs.types; type += WARP) {
            float logit = softmax.of(logits[1 + type]);
            if (logit >= sink.floor) {
                add_candidate(sink, head, tail, type, connected, gate, logit);
            }
        }
    }
}

/* A block is one warp, takes a head, and stops at the first gap that is outside. */
__global__ void classify_regions_kernel(Batch batch, Regions inputs, bool keep_unconnected, Sink sink) {
    int head = blockIdx.x;
    if (head >= *batch.words.rows) {
        return;
    }
    int end = min(batch.sentence_end[head], head + inputs.longest);
    bool connected = true;
    for (int tail = head; tail < end && (connected || keep_unconnected); tail++) {
        float gate = warp_dot(inputs.queries, head, inputs.keys, tail) + get(inputs.head_scores, head, 0) +
                     inputs.width[tail - head];
        if (checked(sink.counters, gate) >= sink.gate) {
            classify(inputs, head, tail, connected, gate, sink);
        }
        connected = connected && get(inputs.gaps, tail, 0) == 1;
    }
}

__global__ void label_words_kernel(Batch batch, Rows logits, Sink sink) {
    int word = blockIdx.x * blockDim.x + threadIdx.x;
    if (word >= *batch.words.rows) {
        return;
    }
    const float *row = address<float>(logits, word, 0);
    LogSoftmax softmax(row, logits.columns);
    for (int label = 0; label < logits.columns; label++) {
        float logit = softmax.of(checked(sink.counters, row[label]));
        if (label == softmax.best || logit >= sink.floor) {
            add_candidate(sink, word, word, label, true, 0, logit);
        }
    }
}

} // namespace

void tag_gaps(const Pass &pass, Rows gaps, Rows scores, const float *transitions, Counters *counters) {
    launch(tag_gaps_kernel, divide_up(max_sentences(pass.bucket), WARP), WARP, 0, pass.stream, pass.batch, gaps, scores,
           transitions, counters);
}

void link_tails(const Pass &pass, const Tails &tails, int distances, Sink sink) {
    launch(link_tails_kernel, pass.bucket, THREADS, 0, pass.stream, pass.batch, tails, distances, sink);
}

void classify_regions(const Pass &pass, const Regions &regions, bool keep_unconnected, Sink sink) {
    size_t shared_bytes = (regions.heads.columns + 1 + regions.types) * sizeof(float);
    if (shared_bytes > MAX_SHARED_BYTES) {
        fail("a region classifier of %d inputs and %d types is too large for the GPU", regions.heads.columns,
             regions.types);
    }
    launch(classify_regions_kernel, pass.bucket, WARP, shared_bytes, pass.stream, pass.batch, regions, keep_unconnected,
           sink);
}

void label_words(const Pass &pass, Rows logits, Sink sink) {
    launch(label_words_kernel, divide_up(pass.bucket, THREADS), THREADS, 0, pass.stream, pass.batch, logits, sink);
}

} // namespace ht
