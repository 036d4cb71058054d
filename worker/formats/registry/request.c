#include "worker/formats/registry/request.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "worker/base/clock.h"
#include "worker/base/json.h"
#include "worker/base/source.h"

enum { MAX_REPLY_BYTES = 16 << 20, MAX_SECRET_BYTES = 32768 };

#define MEDIA_TYPE "application/vnd.schemaregistry.v1+json"

typedef struct {
    CURL *easy;
    struct curl_slist *headers;
    buffer url, secret, received;
    char detail[CURL_ERROR_SIZE];
} transfer;

static bool read_secret_file(const char *path, const char *key, buffer *secret, failure *error) {
    if (!source_read_all(path, MAX_SECRET_BYTES, secret, error)) {
        const failure cause = *error;
        return fail_usage(error, "%s: cannot read %s: %s", key, path, cause.message);
    }
    while (secret->length && secret->data[secret->length - 1] == '\n') {
        secret->length--;
    }
    if (!secret->length) {
        return fail_usage(error, "%s: %s is empty", key, path);
    }
    return true;
}

static const char *secret_key(const registry_settings *settings) {
    if (*settings->password_file) {
        return "registry.password_file";
    }
    if (*settings->token_file) {
        return "registry.token_file";
    }
    return *settings->token ? "registry.token" : "registry.password";
}

static bool load_secret(const registry_settings *settings, buffer *secret, failure *error) {
    const char *path = *settings->password_file ? settings->password_file : settings->token_file;
    if (!*path) {
        buffer_print(secret, *settings->token ? settings->token : settings->password);
    } else if (!read_secret_file(path, secret_key(settings), secret, error)) {
        return false;
    }
    const char *text = buffer_text(secret);
    if (secret->failed) {
        return fail_memory(error);
    }
    if (strcspn(text, "\r\n") != secret->length) {
        return fail_usage(error, "%s has to be one line", secret_key(settings));
    }
    return true;
}

static bool is_readable(const char *path, const char *key, failure *error) {
    if (*path && access(path, R_OK) != 0) {
        return fail_usage(error, "%s: cannot read %s: %s", key, path, strerror(errno));
    }
    return true;
}

bool request_check_files(const registry_settings *settings, failure *error) {
    buffer secret = {0};
    const bool loaded = load_secret(settings, &secret, error);
    buffer_free(&secret);
    if (!loaded) {
        return false;
    }
    if (!is_readable(settings->ca_file, "registry.ca_file", error)) {
        return false;
    }
    if (!is_readable(settings->certificate_file, "registry.certificate_file", error)) {
        return false;
    }
    return is_readable(settings->key_file, "registry.key_file", error);
}

static size_t receive(char *data, size_t size, size_t count, void *context) {
    buffer *received = context;
    buffer_append(received, data, size * count);
    return received->failed || received->length > MAX_REPLY_BYTES ? 0 : size * count;
}

static void set_security(transfer *request, const registry_settings *settings) {
    CURL *easy = request->easy;
    if (*settings->user) {
        curl_easy_setopt(easy, CURLOPT_USERNAME, settings->user);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, buffer_text(&request->secret));
    } else if (request->secret.length) {
        curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, buffer_text(&request->secret));
    }
    if (*settings->ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, settings->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (*settings->certificate_file) {
        curl_easy_setopt(easy, CURLOPT_SSLCERT, settings->certificate_file);
        curl_easy_setopt(easy, CURLOPT_SSLKEY, *settings->key_file ? settings->key_file : NULL);
        /* Or OpenSSL would ask at the terminal for the password of an encrypted key. */
        curl_easy_setopt(easy, CURLOPT_KEYPASSWD, "");
    }
}

static bool add_header(transfer *request, const char *header) {
    struct curl_slist *longer = curl_slist_append(request->headers, header);
    request->headers = longer ? longer : request->headers;
    return longer;
}

static bool add_headers(transfer *request, const registry_settings *settings, bool has_body) {
    for (size_t i = 0; i < settings->headers.count; i++) {
        if (!add_header(request, settings->headers.items[i])) {
            return false;
        }
    }
    if (has_body && (!add_header(request, "Content-Type: " MEDIA_TYPE) || !add_header(request, "Expect:"))) {
        return false;
    }
    return add_header(request, "Accept: " MEDIA_TYPE ", application/json, */*;q=0.1");
}

/* Redirects are not followed: the credentials are for one host. */
static bool prepare(transfer *request, const registry_call *call, const char *path, const char *body) {
    CURL *easy = request->easy = curl_easy_init();
    buffer_printf(&request->url, "%s%s", call->url, path);
    if (!easy || request->url.failed || !add_headers(request, call->settings, body != NULL)) {
        return false;
    }
    const long milliseconds = (long)((call->deadline - clock_seconds()) * 1000);
    curl_easy_setopt(easy, CURLOPT_URL, buffer_text(&request->url));
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, milliseconds > 1 ? milliseconds : 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "headtail");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, request->headers);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, request->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &request->received);
    if (body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body);
    }
    set_security(request, call->settings);
    return true;
}

static CURLcode perform(CURL *easy, int stop) {
    CURLM *multi = curl_multi_init();
    CURLcode code = CURLE_OUT_OF_MEMORY;
    if (multi && curl_multi_add_handle(multi, easy) == CURLM_OK) {
        struct curl_waitfd stopping = {.fd = stop, .events = CURL_WAIT_POLLIN};
        int running = 0, left = 0;
        while (!stopping.revents && curl_multi_perform(multi, &running) == CURLM_OK && running) {
            curl_multi_poll(multi, &stopping, 1, 1000, NULL);
        }
        const CURLMsg *ended = curl_multi_info_read(multi, &left);
        code = ended ? ended->data.result : CURLE_ABORTED_BY_CALLBACK;
        curl_multi_remove_handle(multi, easy);
    }
    curl_multi_cleanup(multi);
    return code;
}

static registry_status refused(const registry_call *call, const char *what, const char *remedy, failure *error) {
    fail(error, "the registry at %s %s: check %s", call->settings->url, what, remedy);
    return REGISTRY_REFUSED;
}

registry_status not_a_registry(const registry_call *call, const char *path, failure *error) {
    fail(error, "%s%s does not answer as a schema registry does: check registry.url (Apicurio's ends in %s)", call->url,
         path, "/apis/ccompat/v6 or v7");
    return REGISTRY_REFUSED;
}

static registry_status explain_transport(const registry_call *call, CURLcode code, const char *detail, failure *error) {
    char what[CURL_ERROR_SIZE + 64];
    detail = *detail ? detail : curl_easy_strerror(code);
    snprintf(what, sizeof what, "cannot be used over TLS (%s)", detail);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
        return refused(call, what, "registry.ca_file, and the host in registry.url", error);
    }
    /* In TLS 1.3 a server refuses the client's certificate only after the handshake, by an alert. */
    if (code == CURLE_SSL_CERTPROBLEM ||
        (strstr(detail, "alert") && (strstr(detail, "certificate") || strstr(detail, "unknown ca")))) {
        return refused(call, what, "registry.certificate_file and registry.key_file", error);
    }
    if (code == CURLE_SSL_CONNECT_ERROR && strstr(detail, "wrong version number")) {
        return refused(call, what, "whether registry.url should start with http://", error);
    }
    fail(error, "cannot reach the registry at %s (%s): if it is up, check registry.url", call->settings->url, detail);
    return REGISTRY_UNAVAILABLE;
}

static const char *describe_denial(long status, bool sent_credentials) {
    if (!sent_credentials) {
        return "asks for credentials";
    }
    return status == 401 ? "does not accept the credentials" : "does not allow this with these credentials";
}

static registry_status explain_status(const registry_call *call, const char *path, const registry_reply *reply,
                                      failure *error) {
    const registry_settings *settings = call->settings;
    const long status = reply->status;
    char what[128], remedy[128];
    if (status >= 200 && status < 300 && reply->body) {
        return REGISTRY_OK;
    }
    if (status >= 500 || status == 408 || status == 429) {
        fail(error, "the registry at %s (registry.url) is not working: it answers with HTTP %ld", settings->url,
             status);
        return REGISTRY_UNAVAILABLE;
    }
    if (status == 401 || status == 403) {
        const bool sent = *settings->user || *settings->token || *settings->token_file;
        snprintf(what, sizeof what, "%s (HTTP %ld)", describe_denial(status, sent), status);
        snprintf(remedy, sizeof remedy, "%s%s%s", sent && !*settings->user ? "" : "registry.user and ",
                 secret_key(settings), sent ? "" : ", or registry.token");
        return refused(call, what, remedy, error);
    }
    if (status >= 300 && status < 400) {
        return refused(call, "redirects, which headtail does not follow", "registry.url", error);
    }
    const char *message = json_string_member(reply->body, "message");
    if (!message || status == 405 || (status == 404 && reply->error_code / 100 != 404)) {
        return not_a_registry(call, path, error);
    }
    fail(error, "the registry at %s answers %s with HTTP %ld: %.400s", settings->url, path, status, message);
    return REGISTRY_REFUSED;
}

static registry_status exchange(transfer *request, const registry_call *call, const char *path, registry_reply *reply,
                                failure *error) {
    const CURLcode code = perform(request->easy, call->stop);
    if (request->received.length > MAX_REPLY_BYTES) {
        return not_a_registry(call, path, error);
    }
    if (code != CURLE_OK) {
        return explain_transport(call, code, request->detail, error);
    }
    curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    reply->body =
        json_loadb(buffer_text(&request->received), request->received.length, JSON_ALLOW_NUL | JSON_DECODE_ANY, NULL);
    reply->error_code = (long)json_integer_value(json_object_get(reply->body, "error_code"));
    return explain_status(call, path, reply, error);
}

registry_status registry_request(const registry_call *call, const char *path, const char *body, registry_reply *reply,
                                 failure *error) {
    transfer request = {0};
    registry_status status = REGISTRY_REFUSED;
    *reply = (registry_reply){0};
    if (load_secret(call->settings, &request.secret, error)) {
        if (prepare(&request, call, path, body)) {
            status = exchange(&request, call, path, reply, error);
        } else {
            fail_memory(error);
        }
    }
    curl_easy_cleanup(request.easy);
    curl_slist_free_all(request.headers);
    buffer_free(&request.url);
    buffer_free(&request.secret);
    buffer_free(&request.received);
    return status;
}

void append_url_escaped(buffer *url, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        buffer_printf(url, isalnum(*at) || strchr("-._", *at) ? "%c" : "%%%02X", *at);
    }
}

registry_status registry_no_memory(failure *error) {
    fail_memory(error);
    return REGISTRY_UNAVAILABLE;
}
