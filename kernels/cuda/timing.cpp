#include "kernels/cuda/timing.h"

#include "kernels/cuda/fault.h"
#include "kernels/cuda/stream.h"

#include <algorithm>
#include <cmath>

namespace ht {
namespace {

constexpr int RUNS_PER_GRAPH = 4;
constexpr int TRIALS = 3;
constexpr const char *DOING = "timing an algorithm";

Event new_timed_event() {
    Event event;
    check(cudaEventCreateWithFlags(event.receive(), cudaEventDefault), DOING);
    return event;
}

} // namespace

/* The step is timed in a graph, as it will run. Otherwise a small kernel would be timed by the cost of its launch. */
float time_step(const Pass &pass, const Plan::Step &step) {
    Plan plan;
    for (int run = 0; run < RUNS_PER_GRAPH; run++) {
        plan.add(step);
    }
    plan.capture(pass);

    Event start = new_timed_event();
    Event end = new_timed_event();
    float shortest = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        check(cudaEventRecord(start, pass.stream), DOING);
        plan.launch(pass, 0);
        check(cudaEventRecord(end, pass.stream), DOING);
        check(cudaEventSynchronize(end), DOING);
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, start, end), DOING);
        shortest = std::min(shortest, milliseconds);
    }
    return shortest / RUNS_PER_GRAPH;
}

} // namespace ht
