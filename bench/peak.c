/*
 * One core's int8 peak: the instructions of each product kernel, in a loop that touches no memory.
 * Prints a JSON object of GOP/s by instruction set, counting a multiplication and an addition as two operations.
 */
#include "kernels/backend.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { TURNS = 100000, TRIALS = 101 };

/* Twelve sums that do not wait for each other. */
#define TWELVE(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7) step(8) step(9) step(10) step(11)

#if defined(__x86_64__)
#define LOOP(name, step)                                                                                         \
    static void name(void) {                                                                                     \
        long turns = TURNS;                                                                                      \
        __asm__ volatile("vzeroall\n.p2align 6\n1:\n" TWELVE(step) "dec %0\njnz 1b\nvzeroupper"                  \
                         : "+r"(turns)                                                                           \
                         :                                                                                       \
                         : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
                           "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");                                \
    }
#define WIDE_VNNI(n) "vpdpbusd %%zmm14, %%zmm15, %%zmm" #n "\n"
#define ADD(n) "vpaddb %%zmm14, %%zmm15, %%zmm" #n "\n"
#define TRIPLE(n) ADD(12) ADD(13) "vpdpbusd %%zmm12, %%zmm13, %%zmm" #n "\n" WIDE_VNNI(n)
#define VNNI(n) "%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm" #n "\n"
#define MULTIPLY(n) "vpmaddubsw %%ymm14, %%ymm15, %%ymm" #n "\n"
#define WIDEN(n) "vpmaddwd %%ymm14, %%ymm12, %%ymm12\nvpaddd %%ymm12, %%ymm" #n ", %%ymm" #n "\n"
#define USUAL(n) MULTIPLY(12) WIDEN(n)
#define SHORT_SUM(n) MULTIPLY(12) "vpaddw %%ymm12, %%ymm" #n ", %%ymm" #n "\n"
LOOP(wide_vnni, WIDE_VNNI)
LOOP(triples, TRIPLE)
LOOP(vnni, VNNI)
LOOP(usual, USUAL)
LOOP(short_sums, SHORT_SUM)
#elif defined(__aarch64__)
#define DOT(n) "sdot v" #n ".4s, v30.16b, v31.16b\n"
static void dot(void) {
    long turns = TURNS;
    __asm__ volatile(".arch armv8.2-a+dotprod\n1:\n" TWELVE(DOT) "subs %0, %0, 1\nb.ne 1b"
                     : "+r"(turns)
                     :
                     : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11");
}
#endif

typedef struct {
    const char *isa, *name;
    void (*run)(void);
    int products; /* Of one step. */
} loop;

static const loop loops[] = {
#if defined(__x86_64__)
    {"avx512-zen", "avx512-zen", triples, 192},
    {"avx512-vnni", "avx512-vnni", wide_vnni, 64},
    {"avx-vnni", "avx-vnni", vnni, 32},
    {"avx2", "avx2", short_sums, 32},
    {"avx2", "avx2-usual", usual, 32}, /* Widening after every multiplication, as other libraries do. */
#elif defined(__aarch64__)
    {"neon-dot", "neon-dot", dot, 16},
#endif
    {0},
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double best_rate(const loop *self) {
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = now();
        self->run();
        double rate = 2e-9 * 12 * self->products * TURNS / (now() - start);
        best = rate > best ? rate : best;
    }
    return best;
}

int main(void) {
    const char *separator = "";
    printf("{");
    for (int i = 0; ht_cpu_isa(i); i++) {
        for (const loop *each = loops; each->isa; each++) {
            if (strcmp(each->isa, ht_cpu_isa(i)) == 0) {
                printf("%s\"%s\": %.1f", separator, each->name, best_rate(each));
                separator = ", ";
            }
        }
    }
    printf("}\n");
    return 0;
}
