/* The terminal view: some drawings in full, and what must hold for any. */
#include "tests/unit/test.h"
#undef fail /* The worker has a function of this name. */
#include "worker/base/sanitize.h"
#include "worker/display/terminal.h"

#define ENTITY(label, from, to) \
    { .type = (label), .byte_start = (from), .byte_end = (to) }

static buffer draw(const char *text, int columns, const ht_entity *entities, size_t count) {
    const ht_string field = {text, strlen(text)};
    const ht_result result = {.fields = &field, .field_count = 1, .entities = entities, .entity_count = count};
    buffer out = {0};
    terminal_draw(&out, (terminal_style){.columns = columns}, (ht_string){0}, &result);
    return out;
}

static void expect(buffer drawn, const char *expected) {
    assert_string_equal(buffer_text(&drawn), expected);
    buffer_free(&drawn);
}

static void outer_entities_lie_below_inner_ones(void **state) {
    (void)state;
    const ht_entity entities[] = {ENTITY("DNA", 4, 28), ENTITY("protein", 4, 8), ENTITY("cell", 32, 33)};
    expect(draw("The IL-2 receptor alpha gene in T cells", 80, entities, 3), //
           "The IL-2 receptor alpha gene in T cells\n"
           "    └──┘ protein                ╵ cell\n"
           "    └──────── DNA ─────────┘\n\n");
}

static void a_bracket_goes_on_over_a_wrapped_line(void **state) {
    (void)state;
    const ht_entity entities[] = {ENTITY("ORG", 7, 31), ENTITY("LOC", 24, 31)};
    expect(draw("At the Central Bank of  England now", 20, entities, 2), //
           "At the Central Bank\n"
           "       └── ORG ────\n"
           "of  England now\n"
           "    └ LOC ┘\n"
           "─── ORG ──┘\n\n");
}

static void brackets_line_up_under_wide_characters_and_escapes(void **state) {
    (void)state;
    const ht_entity entities[] = {ENTITY("X", 0, 6), ENTITY("Y", 12, 14)};
    expect(draw("北京 e\xcc\x81\x1b ab", 80, entities, 2), //
           "北京 e\xcc\x81\\x1b ab\n"
           "└X─┘       └┘ Y\n\n");
}

static size_t occurrences(const char *text, const char *wanted) {
    size_t count = 0;
    for (; (text = strstr(text, wanted)); text++) {
        count++;
    }
    return count;
}

static void every_entity_opens_and_closes_within_the_width(void **state) {
    (void)state;
    static const char *const words[] = {"ab", "ab ", "北", "\x01", "e\xcc\x81x", "longer ", "ab\n"};
    enum { WORDS = 30 };
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        buffer text = {0};
        uint32_t starts[WORDS], ends[WORDS];
        for (int i = 0; i < WORDS; i++) {
            const char *word = words[random_between(&seed, 0, sizeof words / sizeof *words - 1)];
            starts[i] = (uint32_t)text.length;
            ends[i] = starts[i] + (uint32_t)strcspn(word, " \n");
            buffer_print(&text, word);
        }
        ht_entity entities[WORDS];
        size_t count = 0;
        for (int i = 0; i < WORDS; i += random_between(&seed, 1, 4)) {
            const int last = random_between(&seed, i, i + 8 < WORDS ? i + 8 : WORDS - 1);
            entities[count++] = (ht_entity)ENTITY("TYPE", starts[i], ends[last]);
        }
        const int columns = random_between(&seed, 20, 50);
        buffer drawn = draw(buffer_text(&text), columns, entities, count);
        assert_int_equal(occurrences(buffer_text(&drawn), "└"), count);
        assert_int_equal(occurrences(buffer_text(&drawn), "┘"), count);
        for (const char *line = buffer_text(&drawn); *line; line += strcspn(line, "\n") + 1) {
            assert_in_range(sanitized_width(line, strcspn(line, "\n")), 0, columns);
        }
        buffer_free(&drawn);
        buffer_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(outer_entities_lie_below_inner_ones),
                                       cmocka_unit_test(a_bracket_goes_on_over_a_wrapped_line),
                                       cmocka_unit_test(brackets_line_up_under_wide_characters_and_escapes),
                                       cmocka_unit_test(every_entity_opens_and_closes_within_the_width)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
