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

enum { COPY_BYTES = 1 << 30 };

static const char DRAFT[] = ".incomplete", BASE[] = "base/model.safetensors";
static const char *const FILES[] = {BASE,
                                    "model.safetensors",
                                    "adapters.safetensors",
                                    "vocab.txt",
                                    "tokenizer.json",
                                    "tokenizer_config.json",
                                    "README.md",
                                    "LICENSE",
                                    "NOTICE",
                                    "headtail.json",
                                    "config.json",
                                    NULL};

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

static bool holds_same_model(ht_model *model, const char *folder) {
    ht_model *other = ht_model_open(folder, NULL);
    const char *theirs = other && !ht_model_describe(other)->needs_base ? ht_model_id(other, NULL) : NULL;
    const char *ours = theirs ? ht_model_id(model, NULL) : NULL;
    const bool same = ours && strcmp(strrchr(ours, '@'), strrchr(theirs, '@')) == 0;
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
    const bool ok =
        (count == 0 && fsync(out) == 0) || fail(error, "cannot copy %s to %s: %s", from, to, strerror(errno));
    if (in >= 0) {
        close(in);
    }
    if (out >= 0) {
        close(out);
    }
    return ok;
}

static file_path source_of(const catalog_entry *entry, const char *name) {
    return name == BASE && entry->base.text[0] ? entry->base : path_of("%s/%s", entry->folder.text, name);
}

static file_path draft_of(const char *folder, const char *name) {
    return path_of("%s/%s/%s", folder, DRAFT, name == BASE ? "base" : name);
}

bool export_model(const catalog_entry *entry, const char *folder, failure *error) {
    if (!is_empty(folder)) {
        return holds_same_model(entry->model, folder) ||
               fail_usage(error, "%s holds other files; name a folder that is new or empty", folder);
    }
    bool ok = path_make_folder(draft_of(folder, "").text, error);
    for (const char *const *name = FILES; ok && *name; name++) {
        const file_path from = source_of(entry, *name);
        ok = path_size(from.text) < 0 || copy_file(from.text, draft_of(folder, *name).text, error);
    }
    for (const char *const *name = FILES; *name; name++) {
        const file_path draft = draft_of(folder, *name), to = path_of("%s/%s", folder, *name);
        if (ok && path_size(source_of(entry, *name).text) >= 0) {
            ok = (*name != BASE || path_make_folder(path_of("%s/base", folder).text, error)) &&
                 (rename(draft.text, to.text) == 0 || fail(error, "cannot write %s: %s", to.text, strerror(errno)));
        }
        unlink(draft.text);
    }
    rmdir(draft_of(folder, "").text);
    return ok;
}
