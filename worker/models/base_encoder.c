#include "worker/models/base_encoder.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "worker/display/prose.h"
#include "worker/models/cache.h"

static const char NOTES[] = ".headtail";

typedef struct {
    const char *name, *sha256;
    uint64_t bytes; /* 0 if the model does not say. */
} pinned_file;

static pinned_file weights_of(const ht_model *model) {
    const ht_model_info *info = ht_model_describe(model);
    return (pinned_file){"model.safetensors", info->base_sha256, info->base_bytes};
}

/* Its SHA-256 is NULL if the model has a tokenizer of its own. */
static pinned_file tokenizer_of(const ht_model *model) {
    return (pinned_file){"tokenizer.json", ht_model_base_tokenizer(model), 0};
}

static bool has_right_size(pinned_file file, const char *path) {
    const int64_t size = path_size(path);
    return file.bytes ? size == (int64_t)file.bytes : size >= 0;
}

/* Hashing BERT takes up to a second, so a file that has passed is noted, and trusted for as long as it is untouched. */
static bool is_intact(const repository *repo, pinned_file file, const char *path, bool just_checked) {
    struct stat status;
    if (!has_right_size(file, path) || stat(path, &status) != 0) {
        return false;
    }
    const file_path stamp =
        path_of("%ju:%jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    char noted[96];
    read_first_word(path_of("%s/%s/%s", repo->folder.text, NOTES, file.sha256).text, noted, sizeof noted);
    if (strcmp(noted, stamp.text) == 0) {
        return true;
    }
    digest found;
    failure ignored;
    if (!just_checked && (!digest_file(path, &found, &ignored) || strcmp(found.text, file.sha256) != 0)) {
        return false;
    }
    repository_write(repo, NOTES, file.sha256, stamp.text, &ignored); /* The cache may be read-only. */
    return true;
}

static file_path blob_of(const repository *repo, pinned_file file) {
    return path_of("%s/blobs/%s", repo->folder.text, file.sha256);
}

/* Other tools name a small file by another hash, and a cache that was copied without its links has no blobs. So the
 * snapshots are searched too. */
static bool find_file(const repository *repo, pinned_file file, bool check, file_path *path) {
    glob_t found = {0};
    glob(path_of("%s/snapshots/*/%s", repo->folder.text, file.name).text, 0, NULL, &found);
    bool ok = false;
    for (size_t i = 0; !ok && i <= found.gl_pathc; i++) {
        *path = i ? path_of("%s", found.gl_pathv[i - 1]) : blob_of(repo, file);
        ok = check ? is_intact(repo, file, path->text, false) : has_right_size(file, path->text);
    }
    globfree(&found);
    return ok;
}

static bool open_repository(repository *repo, const ht_model_info *info, failure *error) {
    if (!repository_open(repo, info->base_id, error)) {
        return fail_within(error, "the base of %s", info->name);
    }
    if (!repository_name_is_valid(info->base_revision)) {
        return fail(error, "the base of %s needs a branch or commit as its revision", info->name);
    }
    return true;
}

bool base_encoder_is_cached(const ht_model *model) {
    repository repo;
    file_path path;
    failure ignored;
    if (!open_repository(&repo, ht_model_describe(model), &ignored) ||
        !find_file(&repo, weights_of(model), false, &path)) {
        return false;
    }
    return !tokenizer_of(model).sha256 || find_file(&repo, tokenizer_of(model), false, &path);
}

/* The file's size for a message, or else its name. */
static file_path describe(pinned_file file) {
    return path_of("%s", file.bytes ? prose_size((double)file.bytes).text : file.name);
}

static bool download_file(const repository *repo, pinned_file file, const char *revision, logger *log, failure *error) {
    repository_file request = {file.name, revision, file.sha256, file.bytes ? file.bytes : REPOSITORY_MAX_SMALL_FILE};
    digest commit = {{0}};
    long status;
    log_info(log, "fetching the encoder %s (%s) from %s, once; it is kept in %s", repo->id, describe(file).text,
             repo->shown_endpoint.text, repo->cache.text);
    bool fetched = repository_fetch(repo, request, &commit, &status, log, error);
    if (!fetched && status == 404 && strcmp(revision, "main") != 0) {
        /* A mirror may have only the newest commit. The SHA-256 says whether that will do. */
        request.revision = "main";
        fetched = repository_fetch(repo, request, &commit, &status, log, error);
    }
    if (!fetched) {
        return false;
    }
    if (!is_intact(repo, file, blob_of(repo, file).text, true)) {
        return fail(error, "it does not have the %" PRIu64 " bytes that the model expects", file.bytes);
    }
    return true;
}

static bool fetch_file(repository *repo, pinned_file file, const char *revision, file_path *path, logger *log,
                       failure *error) {
    if (repo->offline) {
        return fail(error, "HF_HUB_OFFLINE is set");
    }
    if (!repository_lock(repo, log, error)) {
        return false;
    }
    if (find_file(repo, file, true, path)) {
        return true; /* Another process has fetched it meanwhile. */
    }
    *path = blob_of(repo, file);
    return download_file(repo, file, revision, log, error);
}

static bool get_file(const ht_model_info *info, pinned_file file, const char *name, file_path *path, logger *log,
                     failure *error) {
    repository repo;
    if (!open_repository(&repo, info, error)) {
        return false;
    }
    if (find_file(&repo, file, true, path)) {
        return true;
    }
    const file_path blob = blob_of(&repo, file);
    if (path_size(blob.text) >= 0) {
        log_warning(log, "%s is damaged: its SHA-256 is not the one in its name", blob.text);
    }
    failure cause;
    const bool fetched = fetch_file(&repo, file, info->base_revision, path, log, &cause);
    repository_close(&repo);
    if (!fetched) {
        return fail(error,
                    "%s needs the encoder %s, which is not in the cache and cannot be fetched: %s. "
                    "Copy %s/%s/resolve/%s/%s (%s) to %s and try again. " PULL_ELSEWHERE,
                    info->name, repo.id, cause.message, repo.shown_endpoint.text, repo.id, info->base_revision,
                    file.name, describe(file).text, blob.text, name);
    }
    return true;
}

bool base_encoder_get(const ht_model *model, const char *name, base_files *files, logger *log, failure *error) {
    const ht_model_info *info = ht_model_describe(model);
    *files = (base_files){0};
    if (tokenizer_of(model).sha256 && !get_file(info, tokenizer_of(model), name, &files->tokenizer, log, error)) {
        return false;
    }
    return get_file(info, weights_of(model), name, &files->weights, log, error);
}
