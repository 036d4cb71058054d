/* The folder may be a mount point, which cannot be renamed into place. So the files are written to a draft folder
 * within it and then moved up, the one that makes it a model last. */
#include "worker/models/export.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "worker/models/shards.h"

enum { COPY_BYTES = 1 << 30 };

static const char DRAFT[] = ".incomplete";
static const char BASE_WEIGHTS[] = "base/model.safetensors", BASE_TOKENIZER[] = "base/tokenizer.json";
static const char *const FILES[] = {
    BASE_TOKENIZER, BASE_WEIGHTS,     "model.safetensors",     SHARD_INDEX,   "adapters.safetensors",
    "vocab.txt",    "tokenizer.json", "tokenizer_config.json", "aliases.csv", "README.md",
    "LICENSE",      "NOTICE",         "headtail.json",         "config.json",
};

static bool is_empty(const char *folder) {
    DIR *listing = opendir(folder);
    bool empty = true;
    for (const struct dirent *entry; listing && empty && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        empty = !name[strspn(name, ".")] || strcmp(name, DRAFT) == 0 || strcmp(name, "lost+found") == 0;
    }
    if (listing) {
        closedir(listing);
    }
    return empty;
}

static bool have_same_hash(ht_model *first, ht_model *second) {
    const char *first_id = ht_model_id(first, NULL), *second_id = ht_model_id(second, NULL);
    return first_id && second_id && strcmp(strrchr(first_id, '@'), strrchr(second_id, '@')) == 0;
}

static bool holds_same_model(ht_model *model, const char *folder) {
    ht_model *other = ht_model_open(folder, NULL);
    const bool same = other && !ht_model_describe(other)->needs_base && have_same_hash(model, other);
    ht_model_free(other);
    return same;
}

static bool copy_file(const char *from, const char *to, failure *error) {
    const int in = open(from, O_RDONLY | O_CLOEXEC);
    const int out = in < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    ssize_t count = out < 0 ? -1 : 1;
    while (count > 0) {
        count = sendfile(out, in, NULL, COPY_BYTES);
    }
    const bool ok = count == 0 && fsync(out) == 0;
    if (!ok) {
        fail(error, "cannot copy %s to %s: %s", from, to, strerror(errno));
    }
    if (in >= 0) {
        close(in);
    }
    if (out >= 0) {
        close(out);
    }
    return ok;
}

static file_path source_of(const catalog_entry *entry, const char *name) {
    if (strcmp(name, BASE_WEIGHTS) == 0 && entry->base.weights.text[0]) {
        return entry->base.weights;
    }
    if (strcmp(name, BASE_TOKENIZER) == 0 && entry->base.tokenizer.text[0]) {
        return entry->base.tokenizer;
    }
    return path_of("%s/%s", entry->folder.text, name);
}

static bool list_files(const catalog_entry *entry, string_list *names, failure *error) {
    const bool sharded =
        path_size(source_of(entry, SHARD_INDEX).text) >= 0 && path_size(source_of(entry, "model.safetensors").text) < 0;
    if (sharded && !shards_list(entry->folder.text, names, error)) {
        return false;
    }
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        if (path_size(source_of(entry, FILES[i]).text) >= 0 && !string_list_add(names, FILES[i], strlen(FILES[i]))) {
            return fail_memory(error);
        }
    }
    return true;
}

static file_path draft_of(const char *folder, size_t index) {
    return path_of("%s/%s/%zu", folder, DRAFT, index);
}

static bool move_into_place(const char *draft, const char *folder, const char *name, failure *error) {
    const file_path to = path_of("%s/%s", folder, name);
    if (strchr(name, '/') && !path_make_folder(path_of("%s/base", folder).text, error)) {
        return false;
    }
    if (rename(draft, to.text) != 0) {
        return fail(error, "cannot write %s: %s", to.text, strerror(errno));
    }
    return true;
}

static bool copy_files(const catalog_entry *entry, const string_list *names, const char *folder, failure *error) {
    const file_path drafts = path_of("%s/%s", folder, DRAFT);
    bool ok = path_make_folder(drafts.text, error);
    for (size_t i = 0; ok && i < names->count; i++) {
        ok = copy_file(source_of(entry, names->items[i]).text, draft_of(folder, i).text, error);
    }
    for (size_t i = 0; i < names->count; i++) {
        if (ok) {
            ok = move_into_place(draft_of(folder, i).text, folder, names->items[i], error);
        }
        unlink(draft_of(folder, i).text);
    }
    rmdir(drafts.text);
    return ok;
}

bool export_model(const catalog_entry *entry, const char *folder, failure *error) {
    if (!is_empty(folder)) {
        if (holds_same_model(entry->model, folder)) {
            return true;
        }
        return fail_usage(error, "%s holds other files; name a folder that is new or empty", folder);
    }
    string_list names = {0};
    bool ok = list_files(entry, &names, error);
    if (ok) {
        ok = copy_files(entry, &names, folder, error);
    }
    string_list_free(&names);
    return ok;
}
