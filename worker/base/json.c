#include "worker/base/json.h"

#include <utf8proc.h>

json_t *json_of_bytes(ht_string bytes) {
    if (!bytes.data) {
        return json_null();
    }
    buffer text = {0};
    for (size_t at = 0; at < bytes.length;) {
        utf8proc_int32_t code;
        const utf8proc_ssize_t size =
            utf8proc_iterate((const utf8proc_uint8_t *)bytes.data + at, bytes.length - at, &code);
        if (size > 0) {
            buffer_append(&text, bytes.data + at, (size_t)size);
            at += (size_t)size;
        } else {
            buffer_print(&text, "\uFFFD");
            at++;
        }
    }
    const char *valid = buffer_text(&text);
    json_t *string = text.failed ? NULL : json_stringn_nocheck(valid, text.length);
    buffer_free(&text);
    return string;
}

static int append(const char *bytes, size_t length, void *out) {
    buffer_append(out, bytes, length);
    return 0;
}

void buffer_take_json(buffer *out, json_t *value) {
    if (json_dump_callback(value, append, out, JSON_COMPACT | JSON_ENCODE_ANY) != 0) {
        out->failed = true;
    }
    json_decref(value);
}
