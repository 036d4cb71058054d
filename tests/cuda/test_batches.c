/* test_cuda_batches MODULE [FILTER | !FILTER]: what the conformance suite is too small for. A network with every kind
 * of step runs long sentences, wide rows, the edges of buckets, and full batches on two slots at once. */
#include "tests/cuda/subject.h"
#include "tests/unit/kernels/rig.h"
#include "tests/unit/test.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { LONGEST = 512, BATCH_PIECES = 800, MAX_PIECES = 1 << 16, LSTM_HIDDEN = 8, LABELS = 3, SLOTS = 2 };
enum { STATE, QKV, CONTEXT, WORDS, RECURRED, LOGITS, BUFFERS };

static const float TOLERANCE = 0.02F;

typedef struct {
    const rig *weights;
    int heads;
    ht_slot *slot;
    ht_buffer *buffers[BUFFERS];
} workspace;

typedef struct {
    rig weights;
    int hidden;
    workspace spaces[SLOTS];
} network;

typedef struct {
    ht_batch batch;
    int32_t piece_ids[MAX_PIECES], word_first_piece[MAX_PIECES], word_piece_count[MAX_PIECES];
    int32_t sentence_pieces[MAX_PIECES], sentence_words[MAX_PIECES];
} sentences;

static void forward(ht_slot *slot, const void *context) {
    const workspace *space = context;
    const rig *weights = space->weights;
    const ht_ops *ops = weights->ops;
    ht_buffer *const *buffers = space->buffers;
    ops->embed(slot, buffers[STATE], weights->tables[0], weights->tables[1], weights->norm);
    ops->linear(slot, buffers[QKV], buffers[STATE], weights->matrices[0], HT_ACTIVATION_NONE);
    ops->attention(slot, buffers[CONTEXT], buffers[QKV], space->heads);
    ops->linear_add_norm(slot, buffers[STATE], buffers[CONTEXT], weights->matrices[1], buffers[STATE], weights->vector,
                         weights->norm);
    ops->pool_words(slot, buffers[WORDS], buffers[STATE], HT_POOL_MEAN);
    ops->lstm(slot, buffers[RECURRED], buffers[WORDS], weights->lstm);
    ops->linear(slot, buffers[LOGITS], buffers[RECURRED], weights->matrices[2], HT_ACTIVATION_NONE);
    ops->label_words(slot, buffers[LOGITS], (ht_selection){.gate = -INFINITY, .floor = -INFINITY});
}

/* With 0 for `batch_pieces`, the back end chooses. */
static network *network_for_batches(const ht_ops *ops, int hidden, int heads, int batch_pieces) {
    network *self = test_calloc(1, sizeof *self);
    rig *weights = &self->weights;
    ht_backend_options options = {
        .threads = 1, .hidden = hidden, .max_sentence = LONGEST, .batch_pieces = batch_pieces};
    ht_fault fault = {0};
    self->hidden = hidden;
    weights->ops = ops;
    weights->backend = ops->open(&options, &weights->info, &fault);
    assert_string_equal(fault.message, "");
    weights->tables[0] = rig_table(weights, RIG_VOCABULARY, hidden);
    weights->tables[1] = rig_table(weights, LONGEST, hidden);
    weights->norm = rig_norm(weights, hidden);
    weights->vector = rig_vector(weights, hidden, 1, 0.5F);
    weights->matrices[0] = rig_matrix(weights, 3 * hidden, hidden, true, false);
    weights->matrices[1] = rig_matrix(weights, hidden, hidden, true, false);
    weights->matrices[2] = rig_matrix(weights, LABELS, 2 * LSTM_HIDDEN, true, true);
    weights->lstm = rig_lstm(weights, hidden, LSTM_HIDDEN);
    const int columns[BUFFERS] = {hidden, 3 * hidden, hidden, hidden, 2 * LSTM_HIDDEN, LABELS};
    for (workspace *space = self->spaces; space < self->spaces + SLOTS; space++) {
        weights->slot = NULL;
        for (int i = 0; i < BUFFERS; i++) {
            space->buffers[i] = rig_buffer(weights, i < WORDS ? HT_ROWS_PIECES : HT_ROWS_WORDS, columns[i],
                                           i == LOGITS ? HT_READ_AS_LOGITS : HT_READ_BY_PRODUCT | HT_READ_AS_VALUES);
        }
        space->weights = weights;
        space->heads = heads;
        space->slot = weights->slot;
    }
    return self;
}

static network *network_new(const ht_ops *ops, int hidden, int heads) {
    return network_for_batches(ops, hidden, heads, BATCH_PIECES);
}

static void network_free(network *self) {
    self->weights.ops->close(self->weights.backend);
    test_free(self);
}

/* The lengths come round again until there are `pieces`. The last sentence takes what would be too little for one. */
static void make_sentences(sentences *out, int pieces, const int *lengths, int length_count) {
    uint64_t seed = pieces;
    int count = 0;
    int words = 0;
    out->sentence_pieces[0] = out->sentence_words[0] = 0;
    for (int start = 0; start < pieces; start = out->sentence_pieces[count]) {
        int end = start + lengths[count % length_count];
        end = end > pieces - 3 ? pieces : end;
        for (int piece = start + 1; piece < end - 1; piece += out->word_piece_count[words++]) {
            out->word_first_piece[words] = piece;
            out->word_piece_count[words] = piece + 2 < end && random_between(&seed, 0, 4) == 0 ? 2 : 1;
        }
        out->sentence_pieces[++count] = end;
        out->sentence_words[count] = words;
    }
    for (int piece = 0; piece < pieces; piece++) {
        out->piece_ids[piece] = random_between(&seed, 0, RIG_VOCABULARY - 1);
    }
    out->batch = (ht_batch){count,
                            pieces,
                            words,
                            out->piece_ids,
                            out->sentence_pieces,
                            out->sentence_words,
                            out->word_first_piece,
                            out->word_piece_count,
                            .alone = pieces % 2};
}

typedef struct {
    const workspace *space;
    const ht_batch *batch;
    ht_outcome outcome;
    ht_fault fault;
} batch_run;

static void *run(void *context) {
    batch_run *self = context;
    const ht_ops *ops = self->space->weights->ops;
    ops->submit(self->space->slot, self->batch, forward, self->space);
    ops->wait(self->space->slot, &self->outcome, &self->fault);
    return NULL;
}

/* At once, unless the back end has only one slot. */
static void run_on_both_slots(batch_run runs[SLOTS]) {
    if (runs->space->weights->info.slots < SLOTS) {
        run(&runs[0]);
        run(&runs[1]);
        return;
    }
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, run, &runs[1]), 0);
    run(&runs[0]);
    pthread_join(other, NULL);
}

static float *read_states(const batch_run *done, int hidden) {
    float *states = test_calloc((size_t)done->batch->pieces * hidden, sizeof *states);
    ht_fault fault = {0};
    const workspace *space = done->space;
    assert_true(space->weights->ops->read(space->slot, space->buffers[STATE], states, done->batch->pieces, &fault));
    return states;
}

static void expect_as_reference(const batch_run *found, const network *reference) {
    batch_run expected = {.space = reference->spaces, .batch = found->batch};
    run(&expected);
    assert_string_equal(found->fault.message, "");
    assert_false(found->outcome.overflowed || found->outcome.not_finite);
    assert_int_equal(found->outcome.count, found->batch->words * LABELS);
    bool seen[BATCH_PIECES * LABELS] = {0};
    for (const ht_candidate *one = found->outcome.candidates; one < found->outcome.candidates + found->outcome.count;
         one++) {
        int place = one->head * LABELS + one->type; /* The reference gives them in order. */
        assert_in_range(place, 0, expected.outcome.count - 1);
        assert_false(seen[place]);
        seen[place] = true;
        assert_true(fabsf(one->logit - expected.outcome.candidates[place].logit) <= TOLERANCE);
    }
    float *states = read_states(found, reference->hidden);
    float *expected_states = read_states(&expected, reference->hidden);
    for (int i = 0; i < found->batch->pieces * reference->hidden; i++) {
        if (!(fabsf(states[i] - expected_states[i]) <= TOLERANCE)) {
            fail_msg("piece %d, column %d is %g, not %g", i / reference->hidden, i % reference->hidden, states[i],
                     expected_states[i]);
        }
    }
    test_free(states);
    test_free(expected_states);
}

static void check(const network *subject, const network *reference, int pieces, const int *lengths, int length_count) {
    static sentences text;
    make_sentences(&text, pieces, lengths, length_count);
    batch_run found = {.space = subject->spaces, .batch = &text.batch};
    run(&found);
    expect_as_reference(&found, reference);
}

static void check_once(const char *module, int hidden, int heads, int pieces, const int *lengths, int length_count) {
    network *subject = network_new(module_ops(module), hidden, heads);
    network *reference = network_new(ht_reference_ops(), hidden, heads);
    check(subject, reference, pieces, lengths, length_count);
    network_free(subject);
    network_free(reference);
}

static void long_sentences(void **state) {
    const int lengths[] = {65, LONGEST, 64, 129};
    check_once(*state, 64, 1, 65 + LONGEST + 64 + 129, lengths, 4);
    check_once(*state, 64, 2, 65 + LONGEST, lengths, 2);
}

/* More tiles than attention has blocks, and as many sentences as a batch can hold. */
static void shortest_sentences(void **state) {
    check_once(*state, 64, 1, BATCH_PIECES, (int[]){3}, 1);
}

/* Rows for several warps, the last of them part idle. */
static void wide_rows(void **state) {
    check_once(*state, 320, 5, 40, (int[]){23}, 1);
}

/* Large batches come first, so that the small ones find old rows beyond their end. */
static void edges_of_buckets(void **state) {
    network *subject = network_new(module_ops(*state), 32, 1);
    network *reference = network_new(ht_reference_ops(), 32, 1);
    long (*slow_calls)(void) = (long (*)(void))module_symbol(*state, "ht_emulated_slow_calls");
    const int sizes[] = {769, 768, 321, 320, 257, 256, 65, 64, 33, 32, 3};
    const int lengths[] = {19, 3, 48, 19, 5};
    static sentences text;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        make_sentences(&text, sizes[i], lengths, 5);
        batch_run found = {.space = subject->spaces, .batch = &text.batch};
        long before = slow_calls ? slow_calls() : 0;
        run(&found);
        if (slow_calls) { /* Only the first batch may allocate or capture. */
            assert_int_equal(slow_calls() > before, i == 0);
        }
        expect_as_reference(&found, reference);
    }
    network_free(subject);
    network_free(reference);
}

/* The first round also has both threads capture their graphs at once. */
static void two_slots_at_once(void **state) {
    network *subject = network_new(module_ops(*state), 32, 1);
    network *reference = network_new(ht_reference_ops(), 32, 1);
    static sentences texts[SLOTS];
    for (int round = 0; round < 3; round++) {
        batch_run runs[SLOTS];
        for (int i = 0; i < SLOTS; i++) {
            make_sentences(&texts[i], 50 + 70 * i + 31 * round, (int[]){11 + i, 30}, 2);
            runs[i] = (batch_run){.space = &subject->spaces[i], .batch = &texts[i].batch};
        }
        run_on_both_slots(runs);
        for (int i = 0; i < SLOTS; i++) {
            expect_as_reference(&runs[i], reference);
        }
    }
    network_free(subject);
    network_free(reference);
}

/* (words, LABELS) */
static float *read_logits(const batch_run *done) {
    assert_string_equal(done->fault.message, "");
    assert_false(done->outcome.overflowed || done->outcome.not_finite);
    assert_int_equal(done->outcome.count, done->batch->words * LABELS);
    float *logits = test_calloc(done->outcome.count, sizeof *logits);
    for (int i = 0; i < done->outcome.count; i++) {
        logits[i] = NAN;
    }
    for (int i = 0; i < done->outcome.count; i++) {
        const ht_candidate *one = &done->outcome.candidates[i];
        assert_in_range(one->head * LABELS + one->type, 0, done->outcome.count - 1);
        logits[one->head * LABELS + one->type] = one->logit;
    }
    return logits;
}

static void expect_as_alone(const workspace *space, const ht_batch *batch, const float *logits, int sentence) {
    int32_t first_piece = batch->sentence_pieces[sentence];
    int32_t first_word = batch->sentence_words[sentence];
    int32_t pieces = batch->sentence_pieces[sentence + 1] - first_piece;
    int32_t words = batch->sentence_words[sentence + 1] - first_word;
    int32_t word_first_piece[LONGEST];
    for (int word = 0; word < words; word++) {
        word_first_piece[word] = batch->word_first_piece[first_word + word] - first_piece;
    }
    const ht_batch alone = {
        .sentences = 1,
        .pieces = pieces,
        .words = words,
        .piece_ids = batch->piece_ids + first_piece,
        .sentence_pieces = (int32_t[]){0, pieces},
        .sentence_words = (int32_t[]){0, words},
        .word_first_piece = word_first_piece,
        .word_piece_count = batch->word_piece_count + first_word,
        .alone = true,
    };
    batch_run lone = {.space = space, .batch = &alone};
    run(&lone);
    float *expected = read_logits(&lone);
    for (int i = 0; i < words * LABELS; i++) {
        float found = logits[first_word * LABELS + i];
        if (!(fabsf(found - expected[i]) <= TOLERANCE)) {
            fail_msg("word %d of sentence %d gives %g in a batch of %d pieces, and %g alone", i / LABELS, sentence,
                     found, batch->pieces, expected[i]);
        }
    }
    test_free(expected);
}

/* Batches of the size that the device chooses: 16,896 pieces on an H100. The first round only captures the graphs. */
static void full_batches_on_both_slots(void **state) {
    network *subject = network_for_batches(module_ops(*state), 64, 1, 0);
    const int pieces = subject->weights.info.batch_pieces;
    assert_in_range(pieces, LONGEST, MAX_PIECES);
    static sentences texts[SLOTS];
    batch_run runs[SLOTS];
    for (int i = 0; i < SLOTS; i++) {
        make_sentences(&texts[i], pieces - i, (int[]){30, 17 + i, 51, 3, 70, 25}, 6);
        runs[i] = (batch_run){.space = &subject->spaces[i], .batch = &texts[i].batch};
    }
    run_on_both_slots(runs);
    run_on_both_slots(runs);
    for (int i = 0; i < SLOTS; i++) {
        float *logits = read_logits(&runs[i]);
        for (int sentence = 0; sentence < texts[i].batch.sentences; sentence++) {
            expect_as_alone(runs[i].space, runs[i].batch, logits, sentence);
        }
        test_free(logits);
    }
    network_free(subject);
}

static void describes_itself(void **state) {
    const ht_ops *ops = module_ops(*state);
    ht_backend_info info;
    ht_fault fault = {0};
    ht_backend *backend = ops->open(&(ht_backend_options){.threads = 1, .max_sentence = LONGEST}, &info, &fault);
    assert_string_equal(fault.message, "");
    assert_in_range(info.slots, 1, SLOTS);
    print_message("%s: batches of %d pieces, %d at once\n", info.name, info.batch_pieces, info.slots);
    ops->close(backend);
}

static void weights_too_large_for_fp16(void **state) {
    const ht_ops *ops = module_ops(*state);
    ht_backend_info info;
    ht_fault fault = {0};
    ht_backend *backend = ops->open(&(ht_backend_options){.threads = 1, .max_sentence = 8}, &info, &fault);
    assert_non_null(backend);
    assert_non_null(ops->new_matrix(backend, (float[]){1, -7e4F}, NULL, 1, 2, true, &fault));
    assert_null(ops->new_matrix(backend, (float[]){1, -7e4F}, NULL, 1, 2, false, &fault));
    assert_string_equal(fault.message, "the model has a weight that is too large for fp16; use the precision fp32");
    ops->close(backend);
}

int main(int argc, char **argv) {
    if (argc < 2 || !module_ops(argv[1])) {
        return 2;
    }
    if (argc > 2 && argv[2][0] == '!') {
        cmocka_set_skip_filter(argv[2] + 1);
    } else if (argc > 2) {
        cmocka_set_test_filter(argv[2]);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(describes_itself, argv[1]),
        cmocka_unit_test_prestate(long_sentences, argv[1]),
        cmocka_unit_test_prestate(shortest_sentences, argv[1]),
        cmocka_unit_test_prestate(wide_rows, argv[1]),
        cmocka_unit_test_prestate(edges_of_buckets, argv[1]),
        cmocka_unit_test_prestate(two_slots_at_once, argv[1]),
        cmocka_unit_test_prestate(full_batches_on_both_slots, argv[1]),
        cmocka_unit_test_prestate(weights_too_large_for_fp16, argv[1]),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
