#include "worker/models/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "worker/base/sanitize.h"

enum { MAX_ID = 200 };

static const char NAME_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";

bool repository_name_is_valid(const char *name) {
    return *name && *name != '.' && !name[strspn(name, NAME_CHARACTERS)] && strlen(name) <= MAX_ID;
}

bool repository_id_is_valid(const char *id) {
    const size_t owner = strspn(id, NAME_CHARACTERS);
    if (!owner || id[owner] != '/' || id[0] == '.' || strlen(id) > MAX_ID || strstr(id, "..")) {
        return false;
    }
    return repository_name_is_valid(id + owner + 1);
}

/* An empty variable is one that is not set. */
static const char *variable(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

/* Containers set these variables without a shell, so a "~" may still be in them. */
static file_path path_from(const char *name, const char *fallback) {
    const char *value = variable(name, fallback);
    if (strncmp(value, "~/", 2) != 0) {
        return path_of("%s", value);
    }
    const struct passwd *user = variable("HOME", NULL) ? NULL : getpwuid(getuid());
    return path_of("%s%s", variable("HOME", user ? user->pw_dir : ""), value + 1);
}

static void copy_first_word(const char *text, char *word, size_t capacity) {
    text += strspn(text, " \t\r\n");
    snprintf(word, capacity, "%.*s", (int)strcspn(text, " \t\r\n"), text);
}

void read_first_word(const char *path, char *word, size_t capacity) {
    char text[1024] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    copy_first_word(text, word, capacity);
}

static void read_endpoint(repository *repo) {
    const char *endpoint = variable("HF_ENDPOINT", "https://huggingface.co");
    int length = (int)strlen(endpoint);
    while (length && endpoint[length - 1] == '/') {
        length--;
    }
    repo->shown_endpoint = repo->endpoint = path_of("%.*s", length, endpoint);
    const char *text = repo->endpoint.text, *scheme = strstr(text, "://"), *user = strrchr(text, '@');
    if (user) {
        repo->shown_endpoint =
            path_of("%.*s%s", scheme && scheme < user ? (int)(scheme + 3 - text) : 0, text, user + 1);
    }
}

bool repository_open(repository *repo, const char *id, failure *error) {
    *repo = (repository){.id = id, .lock = -1};
    if (!repository_id_is_valid(id)) {
        return fail(error, "\"%s\" is not a hub id, which has the form OWNER/NAME",
                    sanitized_excerpt(id, strlen(id)).text);
    }
    const file_path home =
        path_from("HF_HOME", path_of("%s/huggingface", path_from("XDG_CACHE_HOME", "~/.cache").text).text);
    const int owner = (int)strcspn(id, "/");
    repo->cache = path_from("HF_HUB_CACHE", path_of("%s/hub", home.text).text);
    repo->folder = path_of("%s/models--%.*s--%s", repo->cache.text, owner, id, id + owner + 1);
    read_endpoint(repo);
    copy_first_word(variable("HF_TOKEN", ""), repo->token, sizeof repo->token);
    if (!repo->token[0]) {
        read_first_word(path_from("HF_TOKEN_PATH", path_of("%s/token", home.text).text).text, repo->token,
                        sizeof repo->token);
    }
    static const char *const truths[] = {"1", "true", "yes", "on"};
    for (size_t i = 0; i < sizeof truths / sizeof *truths; i++) {
        repo->offline |= strcasecmp(variable("HF_HUB_OFFLINE", ""), truths[i]) == 0;
    }
    return true;
}

void repository_close(repository *repo) {
    if (repo->lock >= 0) {
        close(repo->lock);
        repo->lock = -1;
    }
}

bool repository_lock(repository *repo, logger *log, failure *error) {
    const file_path folder = path_of("%s/.locks%s", repo->cache.text, strrchr(repo->folder.text, '/'));
    const file_path path = path_of("%s/headtail.lock", folder.text);
    if (!path_make_folder(folder.text, error) ||
        !path_make_folder(path_of("%s/blobs", repo->folder.text).text, error)) {
        return fail_within(error, "HF_HOME must name a folder that can be written");
    }
    repo->lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (repo->lock >= 0 && flock(repo->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (repo->lock >= 0 && errno == EWOULDBLOCK) {
        log_info(log, "waiting for another process, which is fetching %s", repo->id);
        if (flock(repo->lock, LOCK_EX) == 0) {
            return true;
        }
    }
    return fail(error, "cannot lock %s: %s; HF_HOME can name another folder", path.text, strerror(errno));
}

static bool move(const char *from, const char *to, failure *error) {
    if (rename(from, to) == 0) {
        return true;
    }
    fail(error, "cannot write %s: %s", to, strerror(errno));
    unlink(from);
    return false;
}

bool repository_write(const repository *repo, const char *folder, const char *name, const char *text, failure *error) {
    const file_path parent = path_of("%s/%s", repo->folder.text, folder), path = path_of("%s/%s", parent.text, name);
    const file_path draft = path_of("%s/.draft-%ld", repo->folder.text, (long)getpid());
    if (!path_make_folder(parent.text, error)) {
        return false;
    }
    FILE *file = fopen(draft.text, "we");
    const bool written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) != 0 || !written) {
        fail(error, "cannot write %s: %s", path.text, strerror(errno));
        unlink(draft.text);
        return false;
    }
    return move(draft.text, path.text, error);
}

static bool link_into_snapshot(const repository *repo, const char *commit, const char *name, const char *blob,
                               failure *error) {
    const file_path snapshot = path_of("%s/snapshots/%s", repo->folder.text, commit);
    const file_path path = path_of("%s/%s", snapshot.text, name), draft = path_of("%s/.link", snapshot.text);
    if (!path_make_folder(snapshot.text, error)) {
        return false;
    }
    unlink(draft.text);
    if (symlink(path_of("../../blobs/%s", blob).text, draft.text) != 0) {
        return fail(error, "cannot make the link %s: %s", path.text, strerror(errno));
    }
    return move(draft.text, path.text, error);
}

static bool explain_refusal(const repository *repo, long status, failure *error) {
    if (status == 401 || status == 403) {
        fail(error, "the hub answered HTTP %ld: there is no such model, or %s", status,
             repo->token[0] ? "HF_TOKEN may not read it" : "it is private and needs HF_TOKEN");
    }
    return false;
}

bool repository_fetch(const repository *repo, repository_file file, digest *commit, long *status, logger *log,
                      failure *error) {
    const file_path url = path_of("%s/%s/resolve/%s/%s", repo->endpoint.text, repo->id, file.revision, file.name);
    /* One name will do under the lock, and then what a killed process left is overwritten. */
    const file_path draft = path_of("%s/blobs/headtail.incomplete", repo->folder.text);
    const download_request request = {url.text, repo->token, file.name, draft.text, file.max_bytes};
    download_reply reply;
    const bool ok = download(&request, &reply, log, error);
    *status = reply.status;
    if (!ok) {
        return explain_refusal(repo, reply.status, error);
    }
    const char *expected = file.sha256 ? file.sha256 : reply.etag.text;
    if (strlen(expected) == DIGEST_DIGITS && strcmp(expected, reply.sha256.text) != 0) {
        unlink(draft.text);
        return fail(error, "what came has the SHA-256 %s, not %s, and was thrown away", reply.sha256.text, expected);
    }
    if (!commit->text[0]) {
        /* A mirror that is only a web server names no commit. */
        *commit = reply.commit.text[0] ? reply.commit : reply.sha256;
    }
    const char *blob = *expected ? expected : reply.sha256.text;
    if (!move(draft.text, path_of("%s/blobs/%s", repo->folder.text, blob).text, error)) {
        return false;
    }
    return link_into_snapshot(repo, commit->text, file.name, blob, error);
}
