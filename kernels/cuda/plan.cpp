#include "kernels/cuda/plan.h"

#include "kernels/cuda/fault.h"

namespace ht {
namespace {

using Drawing = Owned<cudaGraph_t, cudaGraphDestroy>;

void run(const std::vector<Plan::Step> &steps, const Pass &pass) {
    for (const Plan::Step &step : steps) {
        step(pass);
    }
}

/* In thread-local mode, the other slot's thread may go on with whatever it is doing. */
Drawing draw(const std::vector<Plan::Step> &steps, const Pass &pass) {
    Drawing drawing;
    check(cudaStreamBeginCapture(pass.stream, cudaStreamCaptureModeThreadLocal), "capturing a graph");
    try {
        run(steps, pass);
    } catch (...) {
        (void)cudaStreamEndCapture(pass.stream, drawing.receive());
        throw;
    }
    check(cudaStreamEndCapture(pass.stream, drawing.receive()), "capturing a graph");
    return drawing;
}

} // namespace

Plan::Stretch &Plan::open_stretch() {
    return stretches_.empty() || stretches_.back().then ? stretches_.emplace_back() : stretches_.back();
}

void Plan::add(Step step) {
    open_stretch().steps.push_back(std::move(step));
}

void Plan::add_uncaptured(Step step) {
    open_stretch().then = std::move(step);
}

void Plan::capture(const Pass &pass) {
    for (Stretch &stretch : stretches_) {
        run(stretch.steps, pass);
        check(cudaStreamSynchronize(pass.stream), "warming up");
        Drawing drawing = draw(stretch.steps, pass);
        Graph &graph = stretch.graphs.emplace_back();
        check(cudaGraphInstantiateWithFlags(graph.receive(), drawing, 0), "making a graph");
        check(cudaGraphUpload(graph, pass.stream), "making a graph");
    }
}

void Plan::launch(const Pass &pass, size_t index) const {
    for (const Stretch &stretch : stretches_) {
        check(cudaGraphLaunch(stretch.graphs[index], pass.stream), "starting a batch");
        if (stretch.then) {
            stretch.then(pass);
        }
    }
}

} // namespace ht
