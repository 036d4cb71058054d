#include "tests/unit/records/mutate.h"

#include <jansson.h>

#include "worker/base/unicode.h"

static void splice(buffer *bytes, size_t at, size_t dropped, ht_string inserted) {
    buffer changed = {0};
    buffer_append(&changed, bytes->data, at);
    buffer_append(&changed, inserted.data, inserted.length);
    buffer_append(&changed, bytes->data + at + dropped, bytes->length - at - dropped);
    buffer_free(bytes);
    *bytes = changed;
}

void mutate(buffer *bytes, uint64_t *seed) {
    static const char telling[] = "\"\\{}[],:-0.eu\x01\x02\x7f\x80\xc3\xed\xff";
    for (int faults = random_between(seed, 0, 3); faults && bytes->length; faults--) {
        const size_t at = random_next(seed) % bytes->length, length = random_next(seed) % (bytes->length - at) % 16;
        switch (random_between(seed, 0, 5)) {
        case 0:
            bytes->data[at] = (char)random_next(seed);
            break;
        case 1:
            bytes->data[at] = telling[random_next(seed) % sizeof telling];
            break;
        case 2:
            splice(bytes, at, length, BYTES(""));
            break;
        case 3:
            splice(bytes, at, 0, (ht_string){bytes->data + at, length});
            break;
        case 4:
            splice(bytes, at, 0, (ht_string){"\xfe\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", length % 11});
            break;
        default:
            bytes->length = at;
        }
    }
}

static void assert_utf8(ht_string text) {
    assert_int_equal(utf8_valid_length(text), text.length);
}

static void assert_passthrough_is_text(const record_passthrough *passthrough) {
    assert_utf8(passthrough->id);
    assert_utf8(passthrough->members);
    for (size_t i = 0; i < passthrough->copied_count; i++) {
        assert_utf8(passthrough->copied[i].path);
        assert_utf8(passthrough->copied[i].value);
    }
}

record_status assert_sound_outcome(harness *test, ht_string message) {
    const record_status status = harness_read(test, (record_message){.value = message});
    const input_record *out = &test->input;
    assert_int_not_equal(status, RECORD_NO_MEMORY);
    assert_utf8(out->id);
    if (status == RECORD_REJECTED) {
        assert_utf8((ht_string){out->why.message, strlen(out->why.message)});
        assert_true(out->why.code < REJECT_COUNT && *out->why.message && !strpbrk(out->why.message, "\n\r\x1b"));
    }
    if (status != RECORD_READY) {
        assert_null(out->passthrough);
        return status;
    }
    for (size_t i = 0; i < out->record.part_count; i++) {
        assert_utf8(out->record.parts[i]);
    }
    assert_int_equal(out->passthrough->field_count, out->record.tokens ? 1 : out->record.part_count);
    assert_passthrough_is_text(out->passthrough);

    ht_string bytes;
    json_error_t fault;
    assert_true(result_write(test->writer, out->passthrough, &(ht_result){0}, NULL, &bytes));
    json_t *result = json_loadb(bytes.data, bytes.length, JSON_ALLOW_NUL, &fault);
    assert_true(result || beyond_jansson(&fault));
    json_decref(result);
    return status;
}
