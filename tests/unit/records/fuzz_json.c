/* Random JSON, often damaged: the reader takes what jansson takes, reads the same values, and stays in bounds. */
#include "worker/formats/json/reader.h"
#include "worker/formats/render.h"

#include "tests/fuzz/fuzz.h"
#include "tests/unit/records/mutate.h"

static const char *pick(uint64_t *seed, const char *const *choices) {
    size_t count = 0;
    while (choices[count]) {
        count++;
    }
    return choices[random_next(seed) % count];
}

static void add_string(buffer *out, uint64_t *seed) {
    buffer_put(out, '"');
    for (int pieces = random_between(seed, 0, 5); pieces; pieces--) {
        buffer_print(out,
                     pick(seed, SETTINGS("a", "IL-2 binds ", "é", "我", "🧬", "\\n", "\\\"", "\\\\", "\\/",
                                         "\\b\\f\\r\\t", "\\u0000", "\\u00E9", "\\ud83e\\uddec", "\\uffff", "\x7f")));
    }
    buffer_put(out, '"');
}

static void add_value(buffer *out, uint64_t *seed, int depth) {
    const int kind = depth ? random_between(seed, 0, depth < 4 ? 4 : 2) : 4;
    buffer_print(out, pick(seed, SETTINGS("", "", " ", "\r\n\t")));
    if (kind == 0) {
        buffer_print(out, pick(seed, SETTINGS("null", "true", "false", "0", "-0", "17", "-1.50", "2e3", "1.5E-2")));
    } else if (kind <= 2) {
        add_string(out, seed);
    } else {
        buffer_put(out, kind == 3 ? '[' : '{');
        for (int i = 0, count = random_between(seed, 0, 4); i < count; i++) {
            buffer_print(out, i ? "," : "");
            if (kind == 4) {
                buffer_printf(out,
                              "\"%s\" :", pick(seed, SETTINGS("id", "text", "te\\u0078t", "tokens", "a", "b", "")));
            }
            add_value(out, seed, depth + 1);
        }
        buffer_put(out, kind == 3 ? ']' : '}');
    }
}

static void assert_read_as_jansson_does(ht_string text) {
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
    json_error_t fault;
    json_t *theirs = json_loadb(text.data, text.length, flags, &fault);
    value_tree record = {0};
    rejection why;
    const bool read = json_read(&record, text, 0, 64, &why);
    /* jansson drops a NUL byte that follows a number or a word. */
    if ((theirs || !beyond_jansson(&fault)) && !memchr(text.data, 0, text.length)) {
        /* It also refuses lone surrogates, which we mark in values and replace in names. */
        const bool surrogate = read && !theirs && strstr(fault.text, "invalid Unicode");
        assert_int_equal(read && !surrogate, theirs != NULL);
    }
    if (read && theirs) {
        buffer again = {0};
        assert_null(value_find_broken(value_tree_root(&record)));
        assert_true(render_json(&again, value_tree_root(&record), SIZE_MAX));
        json_t *ours = json_loadb(again.data, again.length, flags, NULL);
        assert_true(json_equal(ours, theirs));
        json_decref(ours);
        buffer_free(&again);
    }
    json_decref(theirs);
    value_tree_free(&record);
}

static harness *test;

static void one_round(uint64_t *seed) {
    buffer text = {0};
    add_value(&text, seed, 0);
    mutate(&text, seed);
    const ht_string message = {buffer_text(&text), text.length};
    assert_read_as_jansson_does(message);
    assert_sound_outcome(test, message);
    buffer_free(&text);
}

int main(void) {
    test = harness_new(NULL, SETTINGS("input.tokens=tokens", "input.text=text,a[].b,b[1]", "input.where=a.a!=true",
                                      "output.copy=a,b[].text", "output.merge=true"));
    const int failures = fuzz_main(one_round, 30000);
    harness_free(test);
    return failures;
}
