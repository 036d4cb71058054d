#include "worker/kafka/client/oauth_token.h"

#include <jansson.h>
#include <math.h>
#include <time.h>

#include "worker/base/json.h"
#include "worker/base/source.h"

enum {
    MAX_TOKEN_BYTES = 1 << 20,
    MAX_EXTENSIONS = 16,
    /* The file is read at least this often, whatever the token says: it may be opaque, or be replaced early. */
    MAX_TOKEN_SECONDS = 60,
};

static bool read_token(const char *path, buffer *out, failure *error) {
    if (!source_read_all(path, MAX_TOKEN_BYTES, out, error)) {
        return false;
    }
    while (out->length && out->data[out->length - 1] == '\n') {
        out->length--;
    }
    if (!out->length) {
        return fail(error, "it is empty");
    }
    return true;
}

/* Decodes up to the first character that is not base64url. */
static void decode_base64url(const char *text, buffer *out) {
    static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    uint32_t bits = 0, count = 0;
    for (const char *digit; *text && (digit = strchr(ALPHABET, *text)); text++) {
        bits = bits << 6U | (uint32_t)(digit - ALPHABET);
        count += 6;
        if (count >= 8) {
            count -= 8;
            buffer_put(out, (char)(bits >> count));
        }
    }
}

/* NULL unless it is a JSON Web Token. The signature is the broker's to check. */
static json_t *claims_of(const char *token) {
    const char *dot = strchr(token, '.');
    buffer payload = {0};
    decode_base64url(dot ? dot + 1 : "", &payload);
    json_t *claims = json_loads(buffer_text(&payload), 0, NULL);
    buffer_free(&payload);
    return claims;
}

/* Names and values in turn, as librdkafka takes them. */
typedef struct {
    buffer text;
    const char *parts[2 * MAX_EXTENSIONS];
    size_t count;
} extension_list;

static bool parse_extensions(const char *given, extension_list *list, failure *error) {
    if (!given || !*given) {
        return true;
    }
    buffer_print(&list->text, given);
    buffer_put(&list->text, '\0');
    if (list->text.failed) {
        return fail_memory(error);
    }
    char *rest = list->text.data;
    for (char *item; (item = strsep(&rest, ","));) {
        const char *name = strsep(&item, "=");
        if (!item || list->count == 2 * MAX_EXTENSIONS) {
            return fail(error, EXTENSIONS_PROPERTY " takes up to %d pairs NAME=VALUE, with commas between them",
                        MAX_EXTENSIONS);
        }
        list->parts[list->count++] = name + strspn(name, " ");
        list->parts[list->count++] = item;
    }
    return true;
}

static bool set_token(rd_kafka_t *handle, const char *token, extension_list *extensions, failure *error) {
    json_t *claims = claims_of(token);
    const json_t *expiry = json_object_get(claims, "exp");
    const char *subject = json_string_member(claims, "sub");
    const double now = (double)time(NULL);
    const double until = fmin(json_is_number(expiry) ? json_number_value(expiry) : INFINITY, now + MAX_TOKEN_SECONDS);
    char reason[256];
    bool ok = true;
    if (until <= now) {
        ok = fail(error, "its token has expired");
    } else if (rd_kafka_oauthbearer_set_token(handle, token, (int64_t)(until * 1000), subject ? subject : "headtail",
                                              extensions->parts, extensions->count, reason, sizeof reason)) {
        ok = fail(error, "%s", reason);
    }
    json_decref(claims);
    return ok;
}

bool token_refresh(rd_kafka_t *handle, const kafka_settings *settings, failure *error) {
    buffer token = {0};
    extension_list extensions = {0};
    bool ok = parse_extensions(kafka_property(settings, EXTENSIONS_PROPERTY), &extensions, error);
    if (ok) {
        ok = read_token(settings->token_file, &token, error);
    }
    if (ok) {
        ok = set_token(handle, buffer_text(&token), &extensions, error);
    }
    buffer_free(&token);
    buffer_free(&extensions.text);
    if (!ok) {
        return fail_within(error, "kafka.token_file");
    }
    return true;
}
