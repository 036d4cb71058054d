/* What the conformance suite cannot see: refusals, the longest sentences, the largest sums, and threads. */
#include "kernels/cpu/thread_pool.h"
#include "tests/unit/test.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WIDTH = 32, LONGEST = 512, SLOTS = 3, ITERATIONS = 40 };

static void expect_refusal(ht_backend_options options, const char *words) {
    ht_backend_info info;
    ht_fault fault = {0};
    options.threads = options.max_sentence = 1;
    assert_null(ht_cpu_ops()->open(&options, &info, &fault));
    assert_false(fault.out_of_memory);
    assert_non_null(strstr(fault.message, words));
}

static void refuses_what_it_cannot_run(void **state) {
    (void)state;
    expect_refusal((ht_backend_options){.isa = "mmx"}, "no instruction set \"mmx\"");
    expect_refusal((ht_backend_options){.isa = "mmx"}, ht_cpu_isa(0));
    expect_refusal((ht_backend_options){.numbers = HT_NUMBERS_FP16}, "fp16 runs on a GPU only");
    expect_refusal((ht_backend_options){.numbers = HT_NUMBERS_BF16, .isa = "portable"}, "use int8 or fp32");
}

/* ---- A product, attention and a product, on one sentence ---- */

typedef struct {
    const ht_ops *ops;
    ht_matrix *to_qkv, *to_out;
    ht_slot *slot;
    ht_buffer *in, *qkv, *context, *out;
    float result[LONGEST * WIDTH];
    const float *expected;
    int length, differences;
} station;

static void run_layer(ht_slot *slot, const void *context) {
    const station *self = context;
    self->ops->linear(slot, self->qkv, self->in, self->to_qkv, HT_ACTIVATION_NONE);
    self->ops->attention(slot, self->context, self->qkv, 1);
    self->ops->linear(slot, self->out, self->context, self->to_out, HT_ACTIVATION_NONE);
}

static ht_backend *open_stations(const ht_ops *ops, ht_backend_options options, station *stations, int length) {
    static float values[LONGEST * WIDTH];
    uint64_t seed = 7;
    for (int i = 0; i < LONGEST * WIDTH; i++) {
        values[i] = 0.7F * random_float(&seed);
    }
    ht_backend_info info;
    ht_fault fault = {0};
    options.max_sentence = LONGEST;
    ht_backend *backend = ops->open(&options, &info, &fault);
    assert_non_null(backend);
    ht_matrix *to_qkv = ops->new_matrix(backend, values, NULL, 3 * WIDTH, WIDTH, false, &fault);
    ht_matrix *to_out = ops->new_matrix(backend, values, NULL, WIDTH, WIDTH, false, &fault);
    for (station *each = stations; each < stations + options.threads; each++) {
        *each = (station){ops, to_qkv, to_out, ops->new_slot(backend, &fault), .length = length};
        each->in = ops->new_buffer(each->slot, HT_ROWS_PIECES, WIDTH, HT_READ_BY_PRODUCT, &fault);
        each->qkv = ops->new_buffer(each->slot, HT_ROWS_PIECES, 3 * WIDTH, HT_READ_AS_VALUES, &fault);
        each->context = ops->new_buffer(each->slot, HT_ROWS_PIECES, WIDTH, HT_READ_BY_PRODUCT, &fault);
        each->out = ops->new_buffer(each->slot, HT_ROWS_PIECES, WIDTH, HT_READ_AS_VALUES, &fault);
        assert_true(ops->write(each->slot, each->in, values, length, &fault));
    }
    return backend;
}

static void run_sentence(station *self, bool alone) {
    const int32_t starts[] = {0, self->length};
    const ht_batch batch = {.sentences = 1, .pieces = self->length, .sentence_pieces = starts, .alone = alone};
    ht_outcome outcome;
    ht_fault fault;
    self->ops->submit(self->slot, &batch, run_layer, self);
    self->ops->wait(self->slot, &outcome, &fault);
    self->ops->read(self->slot, self->out, self->result, self->length, &fault);
}

static void runs_the_longest_sentence(void **state) {
    (void)state;
    static station expected;
    static station found;
    ht_backend *reference = open_stations(ht_reference_ops(), (ht_backend_options){.threads = 1}, &expected, LONGEST);
    run_sentence(&expected, false);
    for (int i = 0; ht_cpu_isa(i / 2); i++) {
        ht_backend_options options = {i % 2 ? HT_NUMBERS_INT8 : HT_NUMBERS_FP32, .threads = 1,
                                      .isa = ht_cpu_isa(i / 2)};
        ht_backend *backend = open_stations(ht_cpu_ops(), options, &found, LONGEST);
        run_sentence(&found, false);
        for (int v = 0; v < LONGEST * WIDTH; v++) {
            assert_true(fabsf(found.result[v] - expected.result[v]) <= (i % 2 ? 0.1F : 1e-4F));
        }
        ht_cpu_ops()->close(backend);
    }
    ht_reference_ops()->close(reference);
}

/* Each claims to be alone now and then, though it is not. */
static void *run_often(void *argument) {
    station *self = argument;
    for (int turn = 0; turn < 30; turn++) {
        run_sentence(self, turn % 3 != 0);
        self->differences += memcmp((void *)self->result, (const void *)self->expected, sizeof self->result) != 0;
    }
    return NULL;
}

static double process_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static void slots_agree_at_once_then_sleep(void **state) {
    (void)state;
    static station stations[SLOTS];
    static float expected[LONGEST * WIDTH];
    ht_backend *backend = open_stations(ht_cpu_ops(), (ht_backend_options){.threads = SLOTS}, stations, 45);
    run_sentence(&stations[0], false);
    memcpy(expected, stations[0].result, sizeof expected);
    pthread_t threads[SLOTS];
    for (int i = 0; i < SLOTS; i++) {
        stations[i].expected = expected;
        assert_int_equal(pthread_create(&threads[i], NULL, run_often, &stations[i]), 0);
    }
    for (int i = 0; i < SLOTS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(stations[i].differences, 0);
    }
    run_sentence(&stations[0], true);
    double before = process_seconds();
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
    assert_true(process_seconds() - before < 0.02);
    ht_cpu_ops()->close(backend);
}

/* ---- Rows that point the same way as the weights ---- */

enum { PATTERNS = 64, WIDEST = 768 };

typedef struct {
    const ht_ops *ops;
    ht_matrix *identity, *patterns;
    ht_buffer *in, *copy, *out;
    ht_activation activation;
} aligned_product;

static void multiply_patterns(ht_slot *slot, const void *context) {
    const aligned_product *self = context;
    self->ops->linear(slot, self->copy, self->in, self->identity, self->activation);
    self->ops->linear(slot, self->out, self->copy, self->patterns, HT_ACTIVATION_NONE);
}

static void run_patterns(const ht_ops *ops, const char *isa, ht_activation activation, const float *patterns, int width,
                         float *results) {
    float *identity = test_calloc((size_t)width * width, sizeof *identity);
    for (int i = 0; i < width; i++) {
        identity[i * width + i] = 1;
    }
    ht_backend_info info;
    ht_fault fault = {0};
    ht_backend *backend =
        ops->open(&(ht_backend_options){.threads = 1, .max_sentence = PATTERNS, .isa = isa}, &info, &fault);
    assert_non_null(backend);
    aligned_product product = {ops, .activation = activation};
    product.identity = ops->new_matrix(backend, identity, NULL, width, width, false, &fault);
    test_free(identity);
    product.patterns = ops->new_matrix(backend, patterns, NULL, PATTERNS, width, false, &fault);
    ht_slot *slot = ops->new_slot(backend, &fault);
    product.in = ops->new_buffer(slot, HT_ROWS_PIECES, width, HT_READ_BY_PRODUCT, &fault);
    product.copy = ops->new_buffer(slot, HT_ROWS_PIECES, width, HT_READ_BY_PRODUCT, &fault);
    product.out = ops->new_buffer(slot, HT_ROWS_PIECES, PATTERNS, HT_READ_AS_VALUES, &fault);
    const ht_batch batch = {.sentences = 1, .pieces = PATTERNS, .sentence_pieces = (int32_t[]){0, PATTERNS}};
    assert_true(ops->write(slot, product.in, patterns, PATTERNS, &fault));
    ops->submit(slot, &batch, multiply_patterns, &product);
    assert_true(ops->wait(slot, &(ht_outcome){0}, &fault));
    assert_true(ops->read(slot, product.out, results, PATTERNS, &fault));
    ops->close(backend);
}

static float squared_norm(const float *row, int width) {
    float sum = 0;
    for (int c = 0; c < width; c++) {
        sum += row[c] * row[c];
    }
    return sum;
}

static void check_patterns(int width, ht_activation activation) {
    static float patterns[PATTERNS * WIDEST];
    static float expected[PATTERNS][PATTERNS];
    static float found[PATTERNS][PATTERNS];
    memset(patterns, 0, sizeof patterns);
    uint64_t seed = 11;
    for (int r = 0; r < PATTERNS; r += 2) {
        int count = 1 + r * r * width / 3600; /* From one value to all of them. */
        for (int c = 0; c < count && c < width; c++) {
            patterns[r * width + c] = r % 4 == 0 ? 4 : 4 * random_float(&seed);
            patterns[(r + 1) * width + c] = -patterns[r * width + c];
        }
    }
    run_patterns(ht_reference_ops(), NULL, activation, patterns, width, expected[0]);
    for (int i = 0; ht_cpu_isa(i); i++) {
        run_patterns(ht_cpu_ops(), ht_cpu_isa(i), activation, patterns, width, found[0]);
        for (int r = 0; r < PATTERNS; r += 2) {
            float margin = 0.05F * squared_norm(patterns + r * width, width);
            assert_float_equal(found[r][r], expected[r][r], margin);
            assert_float_equal(found[r][r + 1], expected[r][r + 1], margin);
            assert_float_equal(found[r + 1][r], expected[r + 1][r], margin);
        }
    }
}

/* Some sets add in 8 or 16 bits. Random rows seldom come near those bounds, but a row times itself reaches them. */
static void the_largest_sums_do_not_overflow(void **state) {
    (void)state;
    const int widths[] = {100, 128, 192, WIDEST}; /* Between them, these take every size of rotation. */
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        check_patterns(widths[i], HT_ACTIVATION_NONE);
        check_patterns(widths[i], HT_ACTIVATION_GELU);
    }
}

/* With one step for the whole row, the small values would all round to zero. */
static void a_large_activation_leaves_other_groups_their_levels(void **state) {
    (void)state;
    enum { COLUMNS = 256, FIRST_SMALL = 64 };
    static float patterns[PATTERNS][COLUMNS];
    static float found[PATTERNS][PATTERNS];
    uint64_t seed = 5;
    for (int c = FIRST_SMALL; c < COLUMNS; c++) {
        patterns[0][c] = patterns[1][c] = random_float(&seed);
    }
    patterns[0][0] = 2000;
    float expected = squared_norm(patterns[1], COLUMNS);
    int tried = 0;
    for (int i = 0; ht_cpu_isa(i); i++) {
        if (strcmp(ht_cpu_isa(i), "avx2") == 0 || strcmp(ht_cpu_isa(i), "avx512") == 0) {
            run_patterns(ht_cpu_ops(), ht_cpu_isa(i), HT_ACTIVATION_NONE, patterns[0], COLUMNS, found[0]);
            assert_float_equal(found[0][1], expected, 0.01F * expected);
            tried++;
        }
    }
    if (tried == 0) {
        print_message("Only the sets for x86 without VNNI scale activations in groups.\n");
        skip();
    }
}

/* ---- The pool ---- */

typedef struct {
    int *runs; /* Not atomic: sharing a loop must order its iterations' writes before what follows. */
    atomic_bool *helped;
} tally;

/* The leader holds its first iteration until a helper has taken one. */
static void count_run(const void *context, int index, int thread) {
    const tally *self = context;
    self->runs[index]++;
    if (thread > 0) {
        atomic_store(self->helped, true);
    }
    while (!atomic_load(self->helped)) {
        sched_yield();
    }
}

static void the_pool_runs_each_iteration_once(void **state) {
    (void)state;
    ht_fault fault;
    cpu_thread_pool *pool = cpu_thread_pool_new(4, &fault);
    uint64_t seed = 3;
    for (int batch = 0; batch < 10; batch++) {
        assert_true(cpu_thread_pool_begin(pool, true));
        atomic_bool helped = false;
        for (int loop = 0; loop < 50; loop++) {
            int runs[ITERATIONS] = {0};
            int count = random_between(&seed, loop == 0 ? 2 : 0, ITERATIONS);
            cpu_thread_pool_run(pool, count, count_run, &(tally){runs, &helped});
            for (int i = 0; i < ITERATIONS; i++) {
                assert_int_equal(runs[i], i < count);
            }
        }
        assert_false(cpu_thread_pool_begin(pool, true)); /* It has a leader. */
        cpu_thread_pool_end(pool, false);
        cpu_thread_pool_end(pool, true);
    }
    cpu_thread_pool_free(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_what_it_cannot_run),
        cmocka_unit_test(runs_the_longest_sentence),
        cmocka_unit_test(slots_agree_at_once_then_sleep),
        cmocka_unit_test(the_largest_sums_do_not_overflow),
        cmocka_unit_test(a_large_activation_leaves_other_groups_their_levels),
        cmocka_unit_test(the_pool_runs_each_iteration_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
