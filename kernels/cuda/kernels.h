/* Our own kernels. Each call queues one on a stream, or throws a Fault. kernels/backend.h says what they compute. */
#ifndef HT_KERNELS_CUDA_KERNELS_H
#define HT_KERNELS_CUDA_KERNELS_H

#include "kernels/cuda/arguments.h"

namespace ht {

/* One run over a batch. Grids are sized by the bucket, and blocks past the batch's end leave at once. */
struct Pass {
    cudaStream_t stream;
    int bucket;
    Batch batch;

    const Extent &extent(ht_rows rows) const {
        return rows == HT_ROWS_PIECES ? batch.pieces : batch.words;
    }
};

/* Whether the module holds code that the current device can run. */
cudaError_t probe_kernels();

/* ---- norms.cu ---- */

void embed(const Pass &pass, Rows out, Rows pieces, Rows positions, Norm norm, float epsilon);
/* state = norm(residual ⊙ carry + product + bias), all three in one kind of number. */
void add_norm(const Pass &pass, ht_rows rows, Rows state, Rows product, const float *bias, Rows residual,
              const float *carry, Norm norm, float epsilon);
void layer_norm(const Pass &pass, ht_rows rows, Rows out, Rows in, Norm norm, float epsilon);

/* ---- rows.cu ---- */

void apply_gelu(const Pass &pass, ht_rows rows, Rows state);
/* A product with few outputs, with the weights in fp32. */
void precise_linear(const Pass &pass, ht_rows rows, Rows out, Rows in, Rows weights, const float *bias);
void pool_words(const Pass &pass, Rows out, Rows in, ht_pooling pooling);
void to_lstm_order(const Pass &pass, Rows out, Rows in);
/* In `in`, each direction's half of a row is padded. */
void from_lstm_order(const Pass &pass, Rows out, Rows in);

/* ---- attention.cu ---- */

void attention(const Pass &pass, ht_rows rows, Rows out, Rows qkv, int heads);

/* ---- decoders.cu ---- */

void tag_gaps(const Pass &pass, Rows gaps, Rows scores, const float *transitions, Counters *counters);
void link_tails(const Pass &pass, const Tails &tails, int distances, Sink sink);
void classify_regions(const Pass &pass, const Regions &regions, bool keep_unconnected, Sink sink);
void label_words(const Pass &pass, Rows logits, Sink sink);

} // namespace ht

#endif
