/* Where records start and end, whatever pieces the text arrives in. */
#include "tests/unit/test.h"
#undef fail /* The worker has a function of this name. */
#include "worker/files/splitter.h"

static void note_record(const splitter *split, buffer *out) {
    if (split->ready) {
        assert_true(split->record.length <= split->limit + 1);
        buffer_append(out, split->record.data, split->record.length);
        buffer_put(out, '|');
    }
}

/* The records, each followed by "|". */
static buffer split_all(const char *text, size_t limit, size_t piece) {
    splitter split = {.json = true, .limit = limit};
    buffer out = {0};
    for (size_t at = 0, length = strlen(text); at < length;) {
        at += splitter_feed(&split, text + at, length - at < piece ? length - at : piece);
        note_record(&split, &out);
    }
    splitter_finish(&split);
    note_record(&split, &out);
    buffer_free(&split.record);
    return out;
}

static void records_are_found(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{\"a\":1}\n\n{\"b\":\"}\\\"\"}", "{\"a\":1}|{\"b\":\"}\\\"\"}|"},
        {"{\"a\":1}{\"b\":2}", "{\"a\":1}|{\"b\":2}|"},
        {"[{\"a\":[{}]},\n {\"b\":2}]\n", "{\"a\":[{}]}|{\"b\":2}|"},
        {"{\n \"a\": [\n  {}\n ]\n}\n{}", "{\n \"a\": [\n  {}\n ]\n}|{}|"},
        {"{\"a\":\"cut\n{\"b\":2}\n", "{\"a\":\"cut|{\"b\":2}|"},
        {"{\"a\":[\n{\"b\":2}\n", "{\"a\":[|{\"b\":2}|"},
        {"{\"a\":1}rubbish\nwords\n{}", "{\"a\":1}rubbish|words|{}|"},
        {"[]", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        buffer found = split_all(cases[i][0], 100, SIZE_MAX);
        assert_string_equal(buffer_text(&found), cases[i][1]);
        buffer_free(&found);
    }
}

static void the_pieces_make_no_difference(void **state) {
    (void)state;
    static const char alphabet[] = "{{}}[]\"\"\\,:\n\n  a1";
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[40] = "";
        for (int i = 0, length = random_between(&seed, 1, sizeof text - 1); i < length; i++) {
            text[i] = alphabet[random_between(&seed, 0, sizeof alphabet - 2)];
        }
        const size_t limit = random_between(&seed, 1, 40);
        buffer whole = split_all(text, limit, SIZE_MAX), pieces = split_all(text, limit, random_between(&seed, 1, 3));
        assert_string_equal(buffer_text(&whole), buffer_text(&pieces));
        buffer_free(&whole);
        buffer_free(&pieces);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(records_are_found),
                                       cmocka_unit_test(the_pieces_make_no_difference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
