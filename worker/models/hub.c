#include "worker/models/hub.h"

#include <string.h>

#include "worker/models/cache.h"
#include "worker/models/shards.h"

static const uint64_t MAX_WEIGHTS = UINT64_C(16) << 30U;
static const char WEIGHTS[] = "model.safetensors", ADAPTERS[] = "adapters.safetensors";

#define CONVERT "headtail-train convert-model %s -o FOLDER"

typedef struct {
    const repository *repo;
    digest commit;
    const char *revision;
    logger *log;
} snapshot;

static file_path folder_of(const snapshot *version) {
    return path_of("%s/snapshots/%s", version->repo->folder.text, version->commit.text);
}

static bool holds(const snapshot *version, const char *name) {
    return path_size(path_of("%s/%s", folder_of(version).text, name).text) >= 0;
}

static bool holds_shards(const snapshot *version) {
    string_list names = {0};
    failure ignored;
    bool all = shards_list(folder_of(version).text, &names, &ignored);
    for (size_t i = 0; all && i < names.count; i++) {
        all = holds(version, names.items[i]);
    }
    string_list_free(&names);
    return all;
}

static bool holds_tokenizer(const snapshot *version) {
    return holds(version, "tokenizer.json") || holds(version, "vocab.txt");
}

/* Another tool may have fetched only a part. */
static bool find_snapshot(snapshot *version) {
    char *commit = version->commit.text;
    read_first_word(path_of("%s/refs/main", version->repo->folder.text).text, commit, sizeof version->commit.text);
    if (!*commit || commit[digest_digits(commit)] || !holds(version, "config.json")) {
        return false;
    }
    if (holds(version, ADAPTERS)) {
        return true; /* They come last, and may use their base's tokenizer. */
    }
    return holds_tokenizer(version) && (holds(version, WEIGHTS) || holds_shards(version));
}

/* A file that the hub does not have is no failure: ask `holds`. */
static bool fetch_if_there(snapshot *version, const char *name, uint64_t max_bytes, failure *error) {
    if (holds(version, name)) {
        return true;
    }
    long status = 0;
    const repository_file file = {name, version->revision, NULL, max_bytes};
    if (!repository_fetch(version->repo, file, &version->commit, &status, version->log, error) && status != 404) {
        return fail_within(error, "%s", name);
    }
    return true;
}

/* Hugging Face's tools note a file that the hub lacks in the same way. */
static file_path absences_of(const snapshot *version) {
    return path_of(".no_exist/%s", version->commit.text);
}

static void note_if_no_tokenizer_json(const snapshot *version) {
    failure ignored;
    if (!holds(version, "tokenizer.json")) {
        repository_write(version->repo, absences_of(version).text, "tokenizer.json", "", &ignored);
    }
}

/* A mirror that names no commit has only main. */
static const char *revision_of(const snapshot *version) {
    return strlen(version->commit.text) < DIGEST_DIGITS ? version->commit.text : "main";
}

/* Release 0.1.0 did not fetch a tokenizer.json that stood beside a vocab.txt. The model still runs if this fails. */
static void complete_older_snapshot(repository *repo, snapshot *version) {
    const file_path note = path_of("%s/%s/tokenizer.json", repo->folder.text, absences_of(version).text);
    if (repo->offline || holds(version, "tokenizer.json") || holds(version, "headtail.json") ||
        path_size(note.text) >= 0) {
        return;
    }
    failure cause;
    version->revision = revision_of(version);
    if (repository_lock(repo, version->log, &cause) &&
        fetch_if_there(version, "tokenizer.json", REPOSITORY_MAX_SMALL_FILE, &cause)) {
        note_if_no_tokenizer_json(version);
    } else {
        log_warning(version->log, "%s is read with its vocab.txt, as its tokenizer.json could not be asked for: %s",
                    repo->id, cause.message);
    }
    repository_close(repo);
}

static bool fetch_config(snapshot *version, failure *error) {
    const repository_file config = {"config.json", "main", NULL, REPOSITORY_MAX_SMALL_FILE};
    long status;
    version->commit = (digest){{0}};
    if (repository_fetch(version->repo, config, &version->commit, &status, version->log, error)) {
        /* The rest comes from the same commit, even if the branch moves meanwhile. */
        version->revision = revision_of(version);
        return true;
    }
    if (status == 404) {
        return fail_usage(error, "there is no such model on the hub, and no such folder here");
    }
    if (status == 0) {
        const failure cause = *error;
        return fail(error, "%s. " PULL_ELSEWHERE, cause.message, version->repo->id);
    }
    return false;
}

/* A model that cannot run is refused here, before hundreds of megabytes have come. */
static bool check_settings(const snapshot *version, failure *error) {
    const file_path folder = folder_of(version);
    ht_error cause;
    if (ht_model_check(folder.text, &cause)) {
        return true;
    }
    /* The engine's message starts with the file's path, of which only the name means something on the hub. */
    const char *fault = cause.message;
    if (strncmp(fault, folder.text, strlen(folder.text)) == 0 && fault[strlen(folder.text)] == '/') {
        fault += strlen(folder.text) + 1;
    }
    const bool blames_config = strncmp(fault, "config.json", strlen("config.json")) == 0;
    if (!blames_config && !holds_tokenizer(version) && !holds(version, "headtail.json")) {
        return fail(error, "it has no tokenizer.json or vocab.txt. Convert a tokenizer in an older form with: " CONVERT,
                    version->repo->id);
    }
    return fail(error, "%s", fault);
}

static bool fetch_shards(snapshot *version, failure *error) {
    string_list names = {0};
    bool ok = shards_list(folder_of(version).text, &names, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        ok = fetch_if_there(version, names.items[i], MAX_WEIGHTS, error);
        if (ok && !holds(version, names.items[i])) {
            ok = fail(error, "it has no %s, which %s lists", names.items[i], SHARD_INDEX);
        }
    }
    string_list_free(&names);
    return ok;
}

static bool fetch_weights(snapshot *version, failure *error) {
    const char *const whole[] = {WEIGHTS, ADAPTERS};
    for (size_t i = 0; i < sizeof whole / sizeof *whole; i++) {
        if (!fetch_if_there(version, whole[i], MAX_WEIGHTS, error)) {
            return false;
        }
        if (holds(version, whole[i])) {
            return true;
        }
    }
    if (!fetch_if_there(version, SHARD_INDEX, REPOSITORY_MAX_SMALL_FILE, error)) {
        return false;
    }
    if (!holds(version, SHARD_INDEX)) {
        return fail(error,
                    "it has no %s. headtail does not read pytorch_model.bin, a pickle; convert that with: " CONVERT,
                    WEIGHTS, version->repo->id);
    }
    return fetch_shards(version, error);
}

static bool fetch_snapshot(snapshot *version, failure *error) {
    static const char *const small_files[] = {"headtail.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt",
                                              "aliases.csv"};
    const repository *repo = version->repo;
    log_info(version->log, "fetching %s from %s; it is kept in %s", repo->id, repo->shown_endpoint.text,
             repo->cache.text);
    if (!fetch_config(version, error)) {
        return false;
    }
    for (size_t i = 0; i < sizeof small_files / sizeof *small_files; i++) {
        if (!fetch_if_there(version, small_files[i], REPOSITORY_MAX_SMALL_FILE, error)) {
            return false;
        }
    }
    note_if_no_tokenizer_json(version);
    if (!check_settings(version, error) || !fetch_weights(version, error)) {
        return false;
    }
    return repository_write(repo, "refs", "main", version->commit.text, error);
}

static bool update_cache(repository *repo, snapshot *version, bool refresh, failure *error) {
    if (!repository_lock(repo, version->log, error)) {
        return false;
    }
    if (!refresh && find_snapshot(version)) {
        return true; /* Another process has fetched it meanwhile. */
    }
    return fetch_snapshot(version, error);
}

bool hub_get_model(const char *id, bool refresh, file_path *folder, logger *log, failure *error) {
    repository repo;
    if (!repository_open(&repo, id, error)) {
        return false;
    }
    snapshot version = {.repo = &repo, .log = log};
    if ((!refresh || repo.offline) && find_snapshot(&version)) {
        complete_older_snapshot(&repo, &version);
        *folder = folder_of(&version);
        return true;
    }
    if (repo.offline) {
        return fail(error, "%s is not in the cache, %s, and HF_HUB_OFFLINE is set. " PULL_ELSEWHERE, id,
                    repo.cache.text, id);
    }
    const bool updated = update_cache(&repo, &version, refresh, error);
    repository_close(&repo);
    if (!updated) {
        return fail_within(error, "%s on %s", id, repo.shown_endpoint.text);
    }
    *folder = folder_of(&version);
    return true;
}
