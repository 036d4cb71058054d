#include "worker/models/catalog.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/base/suggest.h"
#include "worker/config/value.h"
#include "worker/models/cache.h"
#include "worker/models/hub.h"

/* The build leaves a link named "models" beside the program. */
file_path catalog_folder(void) {
    file_path program = {{0}}, resolved;
    char *slash = readlink("/proc/self/exe", program.text, PATH_MAX) > 0 ? strrchr(program.text, '/') : NULL;
    if (slash) {
        *slash = '\0';
    }
    const file_path built = path_of("%s/models", program.text);
    const file_path installed = path_of("%s/%s", program.text, MODELS_FROM_PROGRAM);
    const file_path *chosen = path_is_folder(built.text) && !path_is_folder(installed.text) ? &built : &installed;
    return realpath(chosen->text, resolved.text) ? resolved : *chosen;
}

static bool holds_model(const char *folder) {
    return path_size(path_of("%s/config.json", folder).text) >= 0;
}

string_list catalog_names(void) {
    const file_path folder = catalog_folder();
    string_list names = {0};
    struct dirent **entries = NULL;
    const int count = scandir(folder.text, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (name[0] != '.' && !strchr(name, '@') && holds_model(path_of("%s/%s", folder.text, name).text)) {
            string_list_add(&names, name, strlen(name));
        }
        free(entries[i]);
    }
    free(entries);
    return names;
}

static bool refuse_name(const char *name, failure *error) {
    string_list names = catalog_names();
    suggestion search = {.given = name};
    buffer known = {0};
    for (size_t i = 0; i < names.count; i++) {
        suggestion_consider(&search, names.items[i]);
        buffer_printf(&known, "%s%s", i ? ", " : "", names.items[i]);
    }
    if (!names.count) {
        fail_usage(error, "there is no model %s: the shipped models should be in %s, and none is", name,
                   catalog_folder().text);
    } else if (suggestion_is_close(&search)) {
        fail_usage(error, "there is no model %s; did you mean %s?", name, search.nearest);
    } else {
        fail_usage(error, "there is no model %s; name a shipped one (%s), a folder, or a hub id as OWNER/NAME", name,
                   buffer_text(&known));
    }
    buffer_free(&known);
    string_list_free(&names);
    return false;
}

static bool locate(const char *name, catalog_purpose purpose, file_path *folder, logger *log, failure *error) {
    const file_path shipped = path_of("%s/%s", catalog_folder().text, name);
    const bool is_bare = !strchr(name, '/') && name[0] != '.', is_shipped = is_bare && holds_model(shipped.text);
    *folder = is_shipped && !holds_model(name) ? shipped : path_of("%s", name);
    if (is_shipped && holds_model(name)) {
        log_info(log, "taking the folder ./%s, not the shipped model of that name", name);
    }
    if (path_is_folder(folder->text)) {
        return true;
    }
    if (path_size(name) >= 0) {
        return fail_usage(error, "%s is a file; a model is a folder", name);
    }
    if (is_bare) {
        return refuse_name(name, error);
    }
    /* "models/mine" with a slip in it must not be sent to the hub. */
    if (!repository_id_is_valid(name) || path_is_folder(path_of("%.*s", (int)strcspn(name, "/"), name).text)) {
        return fail_usage(error, "there is no folder %s", name);
    }
    return hub_get_model(name, purpose == CATALOG_REFRESH, folder, log, error);
}

/* A released model that a newer one has replaced stays among the shipped ones as NAME@HASH, unlisted. */
static bool locate_replaced(const char *name, const char *hash, file_path *folder) {
    *folder = path_of("%s/%s%s", catalog_folder().text, name, hash);
    for (char *digit = strrchr(folder->text, '@'); digit && *digit; digit++) {
        *digit = (char)tolower((unsigned char)*digit);
    }
    return !strchr(name, '/') && !holds_model(name) && holds_model(folder->text);
}

static bool check_hash(ht_model *model, const char *name, const char *hash, failure *error) {
    ht_error cause;
    const char *id = ht_model_id(model, &cause);
    if (!id) {
        return fail_engine(error, &cause);
    }
    if (strcasecmp(strrchr(id, '@'), hash) != 0) {
        return fail_usage(error, "%s was asked for, but the model here is %s: its weights or thresholds differ", name,
                          id);
    }
    return true;
}

static bool attach_base(catalog_entry *entry, const char *name, logger *log, failure *error) {
    if (!base_encoder_get(entry->model, name, &entry->base, log, error)) {
        return false;
    }
    ht_error cause;
    const char *tokenizer = entry->base.tokenizer.text;
    if (*tokenizer && !ht_model_set_base_tokenizer(entry->model, tokenizer, &cause)) {
        return fail_engine(error, &cause);
    }
    if (!ht_model_set_base(entry->model, entry->base.weights.text, &cause)) {
        return fail_engine(error, &cause);
    }
    return true;
}

bool catalog_open(const char *name, catalog_purpose purpose, catalog_entry *out, logger *log, failure *error) {
    *out = (catalog_entry){0};
    const char *at = path_is_folder(name) ? NULL : strrchr(name, '@');
    const char *hash = at && at > name && !strchr(at, '/') ? at : NULL;
    const file_path plain = path_of("%.*s", (int)(hash ? (size_t)(hash - name) : strlen(name)), name);
    const bool is_replaced = hash && locate_replaced(plain.text, hash, &out->folder);
    if (!is_replaced && !locate(plain.text, purpose, &out->folder, log, error)) {
        return false;
    }
    ht_error cause;
    out->model = ht_model_open(out->folder.text, &cause);
    if (!out->model) {
        return fail_engine(error, &cause);
    }
    const bool wants_base = purpose != CATALOG_DESCRIBE && ht_model_describe(out->model)->needs_base;
    if ((hash && !check_hash(out->model, name, hash, error)) || (wants_base && !attach_base(out, name, log, error))) {
        ht_model_free(out->model);
        out->model = NULL;
        return false;
    }
    return true;
}
