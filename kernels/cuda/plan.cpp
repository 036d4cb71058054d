#include "kernels/cuda/plan.h"

#include "kernels/cuda/fault.h"

namespace ht {
namespace {

using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;

void run(const std::vector<Plan::Step> &steps, const Pass &pass) {
    for (const Plan::Step &step : steps) {
        step(pass);
    }
}

/* In thread-local mode, the other slot's thread may go on with whatever it is doing. */
Graph capture_graph(const std::vector<Plan::Step> &steps, const Pass &pass) {
    Graph graph;
    check(cudaStreamBeginCapture(pass.stream, cudaStreamCaptureModeThreadLocal), "capturing a graph");
    try {
        run(steps, pass);
    } catch (...) {
        (void)cudaStreamEndCapture(pass.stream, graph.receive());
        throw;
    }
    check(cudaStreamEndCapture(pass.stream, graph.receive()), "capturing a graph");
    return graph;
}

} // namespace

Plan::Segment &Plan::open_segment() {
    if (segments_.empty() || segments_.back().uncaptured) {
        segments_.emplace_back();
    }
    return segments_.back();
}

void Plan::add(Step step) {
    open_segment().steps.push_back(std::move(step));
}

void Plan::add_uncaptured(Step step) {
    open_segment().uncaptured = std::move(step);
}

void Plan::capture(const Pass &pass) {
    for (Segment &segment : segments_) {
        run(segment.steps, pass);
        check(cudaStreamSynchronize(pass.stream), "warming up");
        Graph graph = capture_graph(segment.steps, pass);
        GraphExec &executable = segment.graphs.emplace_back();
        check(cudaGraphInstantiateWithFlags(executable.receive(), graph, 0), "making a graph");
        check(cudaGraphUpload(executable, pass.stream), "making a graph");
    }
}

void Plan::launch(const Pass &pass, size_t index) const {
    for (const Segment &segment : segments_) {
        check(cudaGraphLaunch(segment.graphs[index], pass.stream), "starting a batch");
        if (segment.uncaptured) {
            segment.uncaptured(pass);
        }
    }
}

} // namespace ht
