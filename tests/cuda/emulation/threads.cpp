/*
 * A fiber for each thread of a block. Blocks, warps and lanes run in shuffled order, and each warp runs as far ahead
 * of the others as its barriers allow, so a missing barrier reads what has not been written yet.
 */
#include "tests/cuda/emulation/emulation.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>

namespace emulated {

Place place;

namespace {

constexpr int WARP = 32;
constexpr int MAX_THREADS = 1024;
constexpr size_t STACK_BYTES = 64 << 10;

/* Where a fiber has stopped. Above 0: at an exchange in its warp, on that line. */
enum { FINISHED = 0, AT_BARRIER = -1, READY = -2 };

#ifdef __x86_64__
/* swapcontext makes a system call, and a test switches millions of times. */
struct Context {
    void *stack_pointer;
};

extern "C" void emulated_switch(Context *from, const Context *to);
asm(R"(.pushsection .text
emulated_switch:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov (%rsi), %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    pop %rax
    jmp *%rax
.popsection)");

void start(Context &context, char *stack, void (*entry)()) {
    void **top = reinterpret_cast<void **>(stack + STACK_BYTES) - 2;
    *top = reinterpret_cast<void *>(entry);
    context.stack_pointer = top - 6;
}
#else
using Context = ucontext_t;

void emulated_switch(Context *from, const Context *to) {
    swapcontext(from, to);
}

void start(Context &context, char *stack, void (*entry)()) {
    getcontext(&context);
    context.uc_stack = {stack, 0, STACK_BYTES};
    makecontext(&context, entry, 0);
}
#endif

struct Fiber {
    Context context;
    bool started;
    int stop;
    unsigned exchanges;
};

/* The runtime runs one kernel at a time. */
Context scheduler;
Fiber fibers[MAX_THREADS];
LaneData lanes_data[2][MAX_THREADS]; /* A lane may write its next data while others still read the last. */
const Work *running;
std::vector<char> fixed_shared, launch_shared;
std::minstd_rand generator;

void stop_at(int stop) {
    Fiber &fiber = fibers[place.thread.x];
    fiber.stop = stop;
    emulated_switch(&fiber.context, &scheduler);
}

void serve() {
    for (;;) {
        (*running)();
        stop_at(FINISHED);
    }
}

void resume(unsigned thread) {
    Fiber &fiber = fibers[thread];
    if (!fiber.started) {
        void *stack = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (stack == MAP_FAILED || mprotect(stack, 4096, PROT_NONE) != 0) {
            violation("no memory for a stack");
        }
        start(fiber.context, static_cast<char *>(stack), serve);
        fiber.started = true;
    }
    place.thread = {thread, 0, 0};
    emulated_switch(&scheduler, &fiber.context);
}

/* Until the warp is at a barrier or finished, and says which. */
int run_warp(unsigned warp) {
    const Fiber *lanes = fibers + warp * WARP;
    do {
        unsigned shuffle = generator();
        for (unsigned i = 0; i < WARP; i++) {
            resume(warp * WARP + (i * (shuffle | 1U) + (shuffle >> 5U)) % WARP);
        }
        for (int lane = 1; lane < WARP; lane++) {
            if (lanes[lane].stop != lanes[0].stop) {
                violation("lanes of a warp diverge: one stops at %d, one at %d (a line; 0 the end, -1 a barrier)",
                          lanes[0].stop, lanes[lane].stop);
            }
        }
    } while (lanes[0].stop > 0);
    return lanes[0].stop;
}

std::vector<unsigned> shuffled(unsigned count) {
    std::vector<unsigned> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), generator);
    return order;
}

void run_block() {
    std::fill(fixed_shared.begin(), fixed_shared.end(), -1);
    std::fill(launch_shared.begin(), launch_shared.end(), -1);
    for (unsigned thread = 0; thread < place.threads.x; thread++) {
        fibers[thread].exchanges = 0;
    }
    int all = READY;
    while (all != FINISHED) {
        all = READY;
        for (unsigned warp : shuffled(place.threads.x / WARP)) {
            int stop = run_warp(warp);
            if (all != READY && stop != all) {
                violation("some warps of a block wait at a barrier that others never reach");
            }
            all = stop;
        }
    }
}

} // namespace

void run_grid(dim3 blocks, int threads, size_t shared_bytes, const Work &kernel) {
    running = &kernel;
    place.blocks = blocks;
    place.threads = threads;
    /* Of just the right size, for the address sanitizer. */
    fixed_shared = std::vector<char>();
    launch_shared = std::vector<char>(shared_bytes);
    for (unsigned block : shuffled(blocks.x * blocks.y)) {
        place.block = {block % blocks.x, block / blocks.x, 0};
        run_block();
    }
}

void block_barrier() {
    stop_at(AT_BARRIER);
}

const LaneData *exchange_in_warp(const LaneData &data, int line) {
    unsigned thread = place.thread.x;
    LaneData *all = lanes_data[fibers[thread].exchanges++ % 2];
    all[thread] = data;
    stop_at(line);
    return all + thread / WARP * WARP;
}

void *shared_memory(size_t bytes) {
    if (bytes == 0) {
        return launch_shared.data();
    }
    if (fixed_shared.empty()) {
        fixed_shared.assign(bytes, -1);
    } else if (fixed_shared.size() != bytes) {
        violation("only one shared object in a kernel is emulated");
    }
    return fixed_shared.data();
}

bool is_shared(const void *memory, size_t bytes) {
    const char *first = static_cast<const char *>(memory);
    return first >= fixed_shared.data() && first + bytes <= fixed_shared.data() + fixed_shared.size();
}

} // namespace emulated
