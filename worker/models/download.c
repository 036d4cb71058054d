#include "worker/models/download.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "worker/base/clock.h"
#include "worker/base/path.h"
#include "worker/display/prose.h"

enum { TRIES = 4, CONNECT_SECONDS = 10, STALL_SECONDS = 60, MAX_REDIRECTS = 8, BAR_WIDTH = 24 };
enum { LONGEST_WAIT_SECONDS = 310 }; /* The hub counts requests in windows of five minutes. */
static const double PROGRESS_SECONDS = 0.1, QUIET_PROGRESS_SECONDS = 15;

typedef struct {
    const download_request *request;
    download_reply *reply;
    logger *log;
    int descriptor;
    uint64_t bytes, resumed_at;
    int responses;     /* Within this try. */
    bool linked;       /* The etag is the linked file's own. */
    long wait_seconds; /* What the server asked for with RateLimit. */
    double started, shown;
    const char *refusal; /* Why a write was refused. */
    char detail[CURL_ERROR_SIZE];
} transfer;

/* If the line is this header and its value is a hash, copies that. */
static bool read_hash(const char *line, const char *name, digest *out) {
    if (strncasecmp(line, name, strlen(name)) != 0) {
        return false;
    }
    const char *value = line + strlen(name);
    value += strspn(value, " W/\"");
    const size_t length = digest_digits(value);
    if ((length != 40 && length != DIGEST_DIGITS) || !strchr("\"\r\n", value[length])) {
        return false;
    }
    *out = (digest){{0}};
    memcpy(out->text, value, length);
    return true;
}

/* RateLimit: "resolvers";r=0;t=55 means that no request remains, for 55 seconds. */
static void read_rate_limit(const char *line, transfer *state) {
    const char *seconds = strstr(line, ";t=");
    if (strncasecmp(line, "ratelimit:", strlen("ratelimit:")) == 0 && seconds) {
        state->wait_seconds = strtol(seconds + strlen(";t="), NULL, 10);
    }
}

static size_t on_header(char *data, size_t size, size_t count, void *context) {
    transfer *state = context;
    char line[160] = "";
    memcpy(line, data, size * count < sizeof line ? size * count : sizeof line - 1);
    state->responses += strncmp(line, "HTTP/", strlen("HTTP/")) == 0;
    if (!state->reply->commit.text[0]) {
        read_hash(line, "x-repo-commit:", &state->reply->commit);
    }
    read_rate_limit(line, state);
    state->linked |= read_hash(line, "x-linked-etag:", &state->reply->etag);
    if (state->responses == 1 && !state->linked) {
        read_hash(line, "etag:", &state->reply->etag);
    }
    return size * count;
}

static size_t on_data(char *data, size_t size, size_t count, void *context) {
    transfer *state = context;
    const size_t length = size * count;
    if (state->bytes + length > state->request->max_bytes) {
        state->refusal = "the server sent more than the file should hold";
        return 0;
    }
    for (size_t at = 0; at < length;) {
        const ssize_t written = pwrite(state->descriptor, data + at, length - at, (off_t)(state->bytes + at));
        if (written < 0 && errno != EINTR) {
            state->refusal = strerror(errno);
            return 0;
        }
        at += written < 0 ? 0 : (size_t)written;
    }
    state->bytes += length;
    return length;
}

static int on_progress(void *context, curl_off_t expected, curl_off_t received, curl_off_t unused, curl_off_t also) {
    (void)unused, (void)also;
    transfer *state = context;
    const bool bar = logger_shows_status(state->log);
    const double now = clock_seconds(), total = (double)state->resumed_at + (double)expected;
    if (received <= 0 || expected < received ||
        now - state->shown < (bar ? PROGRESS_SECONDS : QUIET_PROGRESS_SECONDS)) {
        return 0;
    }
    state->shown = now;
    const double share = (double)state->bytes / total;
    if (bar) {
        char done[BAR_WIDTH + 1] = "";
        memset(done, '#', share < 1 ? (size_t)(share * BAR_WIDTH) : BAR_WIDTH);
        log_status(state->log, "%s [%-*s] %3.0f%% of %s, %s/s", state->request->label, BAR_WIDTH, done, 100 * share,
                   prose_size(total).text, prose_size((double)state->bytes / (now - state->started)).text);
    } else {
        log_info(state->log, "%s: %.0f%% of %s", state->request->label, 100 * share, prose_size(total).text);
    }
    return 0;
}

/* libcurl reads the proxy variables itself but for HTTP_PROXY, and none of those that name certificates. */
static void follow_environment(CURL *curl, const char *url) {
    static const char *const bundles[] = {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"};
    for (size_t i = 0; i < sizeof bundles / sizeof *bundles; i++) {
        const char *bundle = getenv(bundles[i]);
        if (bundle && *bundle) {
            curl_easy_setopt(curl, CURLOPT_CAINFO, bundle);
        }
    }
    if (strncmp(url, "http:", strlen("http:")) == 0 && !getenv("http_proxy") && getenv("HTTP_PROXY")) {
        curl_easy_setopt(curl, CURLOPT_PROXY, getenv("HTTP_PROXY"));
    }
}

static void configure(CURL *curl, transfer *state) {
    const download_request *request = state->request;
    const bool secure = strncmp(request->url, "https:", strlen("https:")) == 0;
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, secure ? "https" : "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, path_of("headtail/%s", ht_version()).text);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, state->detail);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, state);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, state);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, state);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (*request->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request->token);
    }
    follow_environment(curl, request->url);
}

/* A server that answered and then failed may do better in a moment. One that cannot be reached is reported at once. */
static bool is_worth_another_try(CURLcode code, long status) {
    if (code == CURLE_HTTP_RETURNED_ERROR) {
        return status == 429 || status >= 500;
    }
    return status && code != CURLE_WRITE_ERROR && code != CURLE_TOO_MANY_REDIRECTS;
}

static const char *explain(const transfer *state, CURLcode code) {
    if (state->refusal) {
        return state->refusal;
    }
    return *state->detail ? state->detail : curl_easy_strerror(code);
}

/* Some mirrors name the commit and the hash only in answer to HEAD. A server that refuses it may still serve GET. */
static bool ask_for_hashes(CURL *curl, transfer *state, failure *error) {
    state->responses = 0;
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 0L);
    curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)0);
    const CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    if (!state->responses) {
        return fail(error, "%s", explain(state, code));
    }
    return true;
}

/* How long the server wants to be left alone, by Retry-After or else RateLimit. 0 if it does not say. */
static long seconds_to_wait(CURL *curl, const transfer *state) {
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > 0) {
        return (long)seconds;
    }
    return state->reply->status == 429 && state->wait_seconds > 0 ? state->wait_seconds : 0;
}

/* Waits before another try, after the failure in `error`. False: the wait would be too long. */
static bool back_off(CURL *curl, const transfer *state, int tries, failure *error) {
    const long seconds = seconds_to_wait(curl, state);
    if (seconds > LONGEST_WAIT_SECONDS) {
        return fail(error, "the server answered HTTP %ld, and asks for %ld seconds before the next request%s",
                    state->reply->status, seconds, *state->request->token ? "" : "; HF_TOKEN raises the hub's limit");
    }
    if (seconds > 0) {
        log_warning(state->log, "%s: %s; trying again in %ld s", state->request->label, error->message, seconds);
        sleep((unsigned)seconds);
    } else {
        log_warning(state->log, "%s: %s; trying again", state->request->label, error->message);
        usleep(100000U << (2U * (unsigned)(tries - 1)));
    }
    return true;
}

static bool perform(CURL *curl, transfer *state, failure *error) {
    for (int tries = 1;; tries++) {
        /* A limit on requests will have refused the HEAD too. */
        if ((state->reply->status == 0 || state->reply->status == 429) && !ask_for_hashes(curl, state, error)) {
            return false;
        }
        state->responses = 0;
        state->wait_seconds = 0;
        state->resumed_at = state->bytes;
        curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)state->bytes);
        const CURLcode code = curl_easy_perform(curl);
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &state->reply->status);
        if (code == CURLE_OK) {
            return true;
        }
        if (code == CURLE_HTTP_RETURNED_ERROR) {
            fail(error, "the server answered HTTP %ld", state->reply->status);
        } else {
            fail(error, "%s", explain(state, code));
        }
        /* A try that got further is not counted, so that a line which keeps dropping still gets there. */
        if (tries > 1 && state->bytes > state->resumed_at && state->reply->status == 206) {
            tries--;
        }
        if (tries == TRIES || !is_worth_another_try(code, state->reply->status)) {
            return false;
        }
        if (code == CURLE_RANGE_ERROR) {
            state->bytes = 0;
        } else if (!back_off(curl, state, tries, error)) {
            return false;
        }
    }
}

static bool write_file(transfer *state, failure *error) {
    CURL *curl = curl_easy_init();
    if (!curl) {
        return fail_memory(error);
    }
    configure(curl, state);
    const bool received = perform(curl, state, error);
    curl_easy_cleanup(curl);
    log_status(state->log, "%s", "");
    if (!received) {
        return false;
    }
    if (ftruncate(state->descriptor, (off_t)state->bytes) != 0 || fsync(state->descriptor) != 0) {
        return fail(error, "cannot write %s: %s", state->request->path, strerror(errno));
    }
    return true;
}

bool download(const download_request *request, download_reply *reply, logger *log, failure *error) {
    *reply = (download_reply){0};
    transfer state = {.request = request, .reply = reply, .log = log, .started = clock_seconds()};
    state.shown = logger_shows_status(log) ? 0 : state.started;
    state.descriptor = open(request->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (state.descriptor < 0) {
        return fail(error, "cannot write %s: %s", request->path, strerror(errno));
    }
    const bool written = write_file(&state, error);
    close(state.descriptor);
    if (!written || !digest_file(request->path, &reply->sha256, error)) {
        unlink(request->path);
        return false;
    }
    return true;
}
