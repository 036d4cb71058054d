/* A program as it was recorded: a graph for each bucket, broken only where a step cannot be captured. */
#ifndef HT_KERNELS_CUDA_PLAN_H
#define HT_KERNELS_CUDA_PLAN_H

#include "kernels/cuda/kernels.h"
#include "kernels/cuda/owned.h"

#include <functional>
#include <vector>

namespace ht {

class Plan {
  public:
    /* Queues work on the pass's stream. */
    using Step = std::function<void(const Pass &)>;

    /* A step that does the same for every batch of a bucket. */
    void add(Step step);
    /* One that has to be called for each batch. */
    void add_uncaptured(Step step);

    /* Makes the next bucket's graphs. The steps run once first, so that the libraries have loaded what they need. */
    void capture(const Pass &pass);

    /* `index` counts the buckets in the order of their capture. */
    void launch(const Pass &pass, size_t index) const;

  private:
    using GraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

    struct Segment {
        std::vector<Step> steps;
        std::vector<GraphExec> graphs; /* Of the steps, by bucket. */
        Step uncaptured;               /* Runs after the graph. May be empty. */
    };

    Segment &open_segment();

    std::vector<Segment> segments_;
};

} // namespace ht

#endif
