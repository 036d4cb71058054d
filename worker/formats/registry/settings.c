#include "worker/formats/registry/settings.h"

#include <curl/curl.h>
#include <string.h>

#define FIELD(name) offsetof(registry_settings, name)

static const option options[] = {
    {"registry.url", OPTION_STRING, FIELD(url),
     .help = "A Confluent-compatible schema registry. Without one, Avro has its single-object encoding."},
    {"registry.user", OPTION_STRING, FIELD(user), .help = "The user, or API key, for basic authentication."},
    {"registry.password", OPTION_STRING, FIELD(password), .secret = true, .help = "That user's password."},
    {"registry.password_file", OPTION_STRING, FIELD(password_file),
     .help = "A file with the password, read for each request."},
    {"registry.token", OPTION_STRING, FIELD(token), .secret = true, .help = "A bearer token."},
    {"registry.token_file", OPTION_STRING, FIELD(token_file),
     .help = "A file with the bearer token, read for each request, so that it can be renewed."},
    {"registry.ca_file", OPTION_STRING, FIELD(ca_file),
     .help = "The certificates to trust, in PEM, in place of the system's."},
    {"registry.certificate_file", OPTION_STRING, FIELD(certificate_file),
     .help = "The client's certificate for mutual TLS, in PEM."},
    {"registry.key_file", OPTION_STRING, FIELD(key_file), .help = "That certificate's private key, in PEM."},
    {"registry.headers", OPTION_LIST, FIELD(headers), .secret = true,
     .help = "HTTP headers for every request, each as `name=value`, such as Confluent Cloud's `target-sr-cluster`."},
    {"registry.max_unknown", OPTION_INTEGER, FIELD(max_unknown), "9", .max = 1000000,
     .help =
         "A partition waits once more than this many records in a row name a schema that the registry does not give, since that is also how lost rights look. With 0 they all become dead letters."},
    {"registry.subject", OPTION_CHOICE, FIELD(subject), "topic",
     .choices = OPTION_CHOICES("topic", "record", "topic-record"),
     .help = "The subject of what headtail writes: `TOPIC-value`, `headtail.Entities` or `TOPIC-headtail.Entities`."},
    {"registry.register", OPTION_BOOL, FIELD(may_register), "true",
     .help = "Whether headtail may register its schema. If not, the schema has to be there already."},
    {0},
};

static bool take_part(CURLU *url, CURLUPart part, char **field, failure *error) {
    char *text = NULL;
    if (curl_url_get(url, part, &text, CURLU_URLDECODE) != CURLUE_OK) {
        return true;
    }
    bool taken = false;
    if (**field) {
        fail_usage(error, "registry.url holds a user or a password, and so does another key");
    } else {
        taken = option_set_string(field, error, "%s", text);
    }
    curl_free(text);
    curl_url_set(url, part, NULL, 0);
    return taken;
}

/* Moves a user and a password out of the URL, so that it can be shown. Until then no message may quote it. */
static bool rewrite_url(CURLU *url, registry_settings *settings, failure *error) {
    const bool http = !strncmp(settings->url, "http://", 7) || !strncmp(settings->url, "https://", 8);
    if (!http || strstr(settings->url, ",http") || strpbrk(settings->url, "?#") ||
        curl_url_set(url, CURLUPART_URL, settings->url, 0) != CURLUE_OK) {
        return fail_usage(error, "registry.url has to be one URL, such as http://localhost:8081");
    }
    if (!take_part(url, CURLUPART_PASSWORD, &settings->password, error) ||
        !take_part(url, CURLUPART_USER, &settings->user, error)) {
        return false;
    }
    char *plain = NULL;
    if (curl_url_get(url, CURLUPART_URL, &plain, 0) != CURLUE_OK) {
        return fail_memory(error);
    }
    size_t length = strlen(plain);
    while (plain[length - 1] == '/') {
        length--;
    }
    const bool done = option_set_string(&settings->url, error, "%.*s", (int)length, plain);
    curl_free(plain);
    return done;
}

static bool finish_url(registry_settings *settings, failure *error) {
    CURLU *url = curl_url();
    if (!url) {
        return fail_memory(error);
    }
    const bool done = rewrite_url(url, settings, error);
    curl_url_cleanup(url);
    return done;
}

/* No message may quote a header, whose value could be a secret. */
static bool finish_header(char **header, failure *error) {
    static const char NAME_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    const size_t name = strspn(*header, NAME_CHARACTERS);
    const char *rest = *header + name;
    rest += strspn(rest, " ");
    const char *value = *rest == '=' || *rest == ':' ? rest + 1 + strspn(rest + 1, " ") : "";
    if (!name || !*value || strpbrk(value, "\r\n")) {
        return fail_usage(error, "registry.headers: each is `name=value`, on one line");
    }
    return option_set_string(header, error, "%.*s: %s", (int)name, *header, value);
}

static bool finish(void *fields, const configuration *config, failure *error) {
    (void)config;
    registry_settings *settings = fields;
    if (*settings->url && !finish_url(settings, error)) {
        return false;
    }
    for (size_t i = 0; i < settings->headers.count; i++) {
        if (!finish_header(&settings->headers.items[i], error)) {
            return false;
        }
    }
    const int secrets =
        !!*settings->password + !!*settings->password_file + !!*settings->token + !!*settings->token_file;
    if (secrets > 1) {
        return fail_usage(error, "set only one of registry.password, .password_file, .token and .token_file");
    }
    if ((*settings->password || *settings->password_file) && !*settings->user) {
        return fail_usage(error, "registry.password%s needs registry.user", *settings->password ? "" : "_file");
    }
    if ((*settings->token || *settings->token_file) && *settings->user) {
        return fail_usage(error, "registry.user is for a password: a bearer token needs none");
    }
    if (*settings->key_file && !*settings->certificate_file) {
        return fail_usage(error, "registry.key_file needs registry.certificate_file");
    }
    return true;
}

const option_table registry_options = {options, sizeof(registry_settings), finish};
