#include "worker/models/hub.h"

#include <glob.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

#include "worker/display/prose.h"
#include "worker/models/cache.h"

static const uint64_t MAX_SMALL_FILE = UINT64_C(64) << 20U, MAX_WEIGHTS = UINT64_C(16) << 30U;
static const char WEIGHTS[] = "model.safetensors", ADAPTERS[] = "adapters.safetensors", NOTES[] = ".headtail";

#define PULL_ELSEWHERE \
    "Where there is a network, `headtail models pull %s --to FOLDER` makes a folder to copy here and name with -m"

/* ---- Base encoders ---- */

/* Hashing BERT takes up to a second, so a file that has passed is noted, and trusted for as long as it is untouched. */
static bool is_intact(const repository *repo, const ht_model_info *model, const char *path, bool just_checked) {
    struct stat status;
    if (stat(path, &status) != 0 || (uint64_t)status.st_size != model->base_bytes) {
        return false;
    }
    const file_path stamp =
        path_of("%ju:%jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    char noted[96];
    read_first_word(path_of("%s/%s/%s", repo->folder.text, NOTES, model->base_sha256).text, noted, sizeof noted);
    if (strcmp(noted, stamp.text) == 0) {
        return true;
    }
    digest found;
    failure ignored;
    if (!just_checked && (!digest_file(path, &found, &ignored) || strcmp(found.text, model->base_sha256) != 0)) {
        return false;
    }
    repository_write(repo, NOTES, model->base_sha256, stamp.text, &ignored); /* The cache may be read-only. */
    return true;
}

static file_path blob_of(const repository *repo, const ht_model_info *model) {
    return path_of("%s/blobs/%s", repo->folder.text, model->base_sha256);
}

/* A cache that was copied without its links has the file in a snapshot only. */
static bool find_base(const repository *repo, const ht_model_info *model, bool check, file_path *weights) {
    glob_t found = {0};
    glob(path_of("%s/snapshots/*/%s", repo->folder.text, WEIGHTS).text, 0, NULL, &found);
    bool ok = false;
    for (size_t i = 0; !ok && i <= found.gl_pathc; i++) {
        *weights = i ? path_of("%s", found.gl_pathv[i - 1]) : blob_of(repo, model);
        ok = check ? is_intact(repo, model, weights->text, false)
                   : path_size(weights->text) == (int64_t)model->base_bytes;
    }
    globfree(&found);
    return ok;
}

static bool open_base(repository *repo, const ht_model_info *model, failure *error) {
    if (!repository_open(repo, model->base_id, error)) {
        return fail_within(error, "the base of %s", model->name);
    }
    const char *revision = model->base_revision;
    return (strlen(model->base_sha256) == DIGEST_DIGITS && digest_digits(model->base_sha256) == DIGEST_DIGITS &&
            repository_id_is_valid(path_of("revision/%s", revision).text)) ||
           fail(error, "the base of %s needs a SHA-256 of 64 hex digits, and a branch or commit as its revision",
                model->name);
}

bool hub_has_base(const ht_model_info *model) {
    repository repo;
    file_path weights;
    failure ignored;
    return open_base(&repo, model, &ignored) && find_base(&repo, model, false, &weights);
}

static bool fetch_base(const repository *repo, const ht_model_info *model, file_path *weights, logger *log,
                       failure *error) {
    const repository_file file = {WEIGHTS, model->base_revision, model->base_sha256, model->base_bytes};
    digest commit = {{0}};
    long status;
    log_info(log, "fetching the encoder %s (%s) from %s, once; it is kept in %s", repo->id,
             prose_size((double)model->base_bytes).text, repo->shown_endpoint.text, repo->cache.text);
    *weights = blob_of(repo, model);
    return repository_fetch(repo, file, &commit, &status, log, error) &&
           (is_intact(repo, model, weights->text, true) ||
            fail(error, "it does not have the %" PRIu64 " bytes that the model expects", model->base_bytes));
}

bool hub_get_base(const ht_model_info *model, const char *name, file_path *weights, logger *log, failure *error) {
    repository repo;
    if (!open_base(&repo, model, error)) {
        return false;
    }
    if (find_base(&repo, model, true, weights)) {
        return true;
    }
    const file_path blob = blob_of(&repo, model);
    if (path_size(blob.text) >= 0 && !is_intact(&repo, model, blob.text, false)) {
        log_warning(log, "%s is damaged: its SHA-256 is not the one in its name", blob.text);
    }
    failure cause;
    const bool ok = (!repo.offline || fail(&cause, "HF_HUB_OFFLINE is set")) && repository_lock(&repo, log, &cause) &&
                    (find_base(&repo, model, true, weights) || fetch_base(&repo, model, weights, log, &cause));
    repository_close(&repo);
    return ok || fail(error,
                      "%s needs the encoder %s, which is not in the cache and cannot be fetched: %s. "
                      "Copy %s/%s/resolve/%s/%s (%s) to %s and try again. " PULL_ELSEWHERE,
                      model->name, repo.id, cause.message, repo.shown_endpoint.text, repo.id, model->base_revision,
                      WEIGHTS, prose_size((double)model->base_bytes).text, blob.text, name);
}

/* ---- Whole models ---- */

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

/* Another tool may have fetched only a part. */
static bool find_snapshot(snapshot *version) {
    char *commit = version->commit.text;
    read_first_word(path_of("%s/refs/main", version->repo->folder.text).text, commit, sizeof version->commit.text);
    return *commit && !commit[digest_digits(commit)] && holds(version, "config.json") &&
           (holds(version, "vocab.txt") || holds(version, "tokenizer.json")) &&
           (holds(version, WEIGHTS) || holds(version, ADAPTERS));
}

/* A file that the hub does not have is no failure: ask `holds`. */
static bool fetch_if_there(snapshot *version, const char *name, uint64_t max_bytes, failure *error) {
    long status = 0;
    const repository_file file = {name, version->revision, NULL, max_bytes};
    return holds(version, name) ||
           repository_fetch(version->repo, file, &version->commit, &status, version->log, error) || status == 404 ||
           fail_within(error, "%s", name);
}

static bool fetch_either(snapshot *version, const char *name, const char *other, uint64_t max_bytes, failure *error) {
    return fetch_if_there(version, name, max_bytes, error) &&
           (holds(version, name) || fetch_if_there(version, other, max_bytes, error)) &&
           (holds(version, name) || holds(version, other) || fail(error, "it has no %s", name));
}

/* The engine would refuse it too, but only after hundreds of megabytes had come. */
static bool check_architecture(const snapshot *version, failure *error) {
    json_t *config = json_load_file(path_of("%s/config.json", folder_of(version).text).text, 0, NULL);
    const char *name = json_string_value(json_array_get(json_object_get(config, "architectures"), 0));
    const bool ok = !name || strcmp(name, "BertForTokenClassification") == 0 || holds(version, "headtail.json") ||
                    fail(error, "it is a %s; headtail runs its own models and any BertForTokenClassification", name);
    json_decref(config);
    return ok;
}

static bool fetch_snapshot(snapshot *version, failure *error) {
    const repository *repo = version->repo;
    const repository_file config = {"config.json", "main", NULL, MAX_SMALL_FILE};
    long status;
    log_info(version->log, "fetching %s from %s; it is kept in %s", repo->id, repo->shown_endpoint.text,
             repo->cache.text);
    version->commit = (digest){{0}};
    if (!repository_fetch(repo, config, &version->commit, &status, version->log, error)) {
        const failure cause = *error;
        return status == 404 ? fail_usage(error, "there is no such model on the hub, and no such folder here")
               : status      ? false
                             : fail(error, "%s. " PULL_ELSEWHERE, cause.message, repo->id);
    }
    /* The rest comes from the same commit, even if the branch moves meanwhile. */
    version->revision = strlen(version->commit.text) < DIGEST_DIGITS ? version->commit.text : "main";
    return fetch_if_there(version, "headtail.json", MAX_SMALL_FILE, error) && check_architecture(version, error) &&
           fetch_if_there(version, "tokenizer_config.json", MAX_SMALL_FILE, error) &&
           fetch_either(version, "vocab.txt", "tokenizer.json", MAX_SMALL_FILE, error) &&
           fetch_either(version, WEIGHTS, ADAPTERS, MAX_WEIGHTS, error) &&
           repository_write(repo, "refs", "main", version->commit.text, error);
}

bool hub_get_model(const char *id, bool refresh, file_path *folder, logger *log, failure *error) {
    repository repo;
    if (!repository_open(&repo, id, error)) {
        return false;
    }
    snapshot version = {.repo = &repo, .log = log};
    bool ok = (!refresh || repo.offline) && find_snapshot(&version);
    if (!ok && repo.offline) {
        return fail(error, "%s is not in the cache, %s, and HF_HUB_OFFLINE is set. " PULL_ELSEWHERE, id,
                    repo.cache.text, id);
    }
    ok = ok || (repository_lock(&repo, log, error) &&
                ((!refresh && find_snapshot(&version)) || fetch_snapshot(&version, error)));
    repository_close(&repo);
    *folder = folder_of(&version);
    return ok || fail_within(error, "%s on %s", id, repo.shown_endpoint.text);
}
