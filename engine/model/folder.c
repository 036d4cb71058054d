/* Opens a model's folder, a file at a time. */
#include "engine/base/error.h"
#include "engine/model/config.h"
#include "engine/model/description.h"
#include "engine/model/labels.h"
#include "engine/model/model.h"
#include "engine/model/tokenizer_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A folder's own name, but OWNER/NAME for .../models--OWNER--NAME/snapshots/COMMIT in Hugging Face's cache. */
static void name_folder(char *path, char *name, size_t capacity) {
    char *last = strrchr(path, '/');
    snprintf(name, capacity, "%s", last + 1);
    *last = '\0';
    char *parent = strrchr(path, '/');
    if (!parent || strcmp(parent, "/snapshots") != 0) {
        return;
    }
    *parent = '\0';
    const char *repository = strrchr(path, '/');
    if (repository && strncmp(repository, "/models--", strlen("/models--")) == 0) {
        const char *id = repository + strlen("/models--");
        const char *dashes = strstr(id, "--");
        snprintf(name, capacity, "%.*s%s%s", (int)(dashes ? dashes - id : 0), id, dashes ? "/" : "",
                 dashes ? dashes + 2 : id);
    }
}

static bool set_folder(ht_model *model, const char *folder, ht_error *error) {
    ht_path real;
    struct stat status;
    if (!realpath(folder, real.text) || stat(real.text, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return ht_fail(error, HT_ERROR_MODEL, "%s: there is no such folder", folder);
    }
    snprintf(model->folder.text, sizeof model->folder.text, "%s", folder);
    name_folder(real.text, model->folder_name, sizeof model->folder_name);
    /* The name goes into records, where it must be valid text without an '@'. */
    ht_string name = {model->folder_name, strlen(model->folder_name)};
    bool valid = ht_utf8_check(name) == name.length;
    for (char *byte = model->folder_name; *byte; byte++) {
        unsigned char code = (unsigned char)*byte;
        if (code < ' ' || code == '@' || code == 0x7f || (code > 0x7f && !valid)) {
            *byte = '_';
        }
    }
    model->info.name = model->folder_name;
    model->info.description = "";
    return true;
}

/* Everything but the weights. */
static bool read_settings(ht_model *model, const char *folder, ht_error *error) {
    if (!set_folder(model, folder, error) || !ht_read_encoder_config(model, error)) {
        return false;
    }
    if (ht_path_exists(folder, "headtail.json")) {
        if (!ht_read_description(model, error)) {
            return false;
        }
    } else if (!ht_read_flat_labels(model, error)) {
        return false;
    }
    model->info.types = model->types.items;
    model->info.type_count = model->types.count;
    if (model->base_tokenizer_sha256) {
        return true;
    }
    return ht_read_tokenizer(model, error);
}

static bool open_weights(ht_model *model, ht_error *error) {
    const char *folder = model->folder.text;
    if (!model->info.base_id) {
        return ht_weights_open(&model->weights, folder, "model.safetensors", error);
    }
    model->info.needs_base = true;
    if (!ht_weights_open(&model->weights, folder, "adapters.safetensors", error)) {
        return false;
    }
    if (!ht_path_exists(folder, "base/model.safetensors")) {
        return true;
    }
    ht_path base = ht_path_join(folder, "base/model.safetensors");
    return ht_model_set_base(model, base.text, error);
}

static ht_model *open_without_weights(const char *folder, ht_error *error) {
    ht_model *model = calloc(1, sizeof *model);
    if (!model) {
        ht_set_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&model->id_lock, NULL);
    if (!read_settings(model, folder, error)) {
        ht_model_free(model);
        return NULL;
    }
    return model;
}

bool ht_model_check(const char *folder, ht_error *error) {
    ht_model *model = open_without_weights(folder, error);
    bool valid = model != NULL;
    ht_model_free(model);
    return valid;
}

ht_model *ht_model_open(const char *folder, ht_error *error) {
    ht_model *model = open_without_weights(folder, error);
    if (model && !open_weights(model, error)) {
        ht_model_free(model);
        return NULL;
    }
    return model;
}

void ht_model_free(ht_model *model) {
    if (!model) {
        return;
    }
    for (int i = 0; i < model->decoder_count; i++) {
        free(model->decoders[i].types);
        free(model->decoders[i].labels);
        free(model->decoders[i].places);
    }
    free(model->types.items);
    json_decref(model->config);
    json_decref(model->description);
    json_decref(model->type_names);
    ht_tokenizer_free(model->tokenizer);
    free(model->tokenizer_text);
    ht_weights_close(&model->weights);
    ht_weights_close(&model->base);
    pthread_mutex_destroy(&model->id_lock);
    free(model->id);
    free(model);
}

const ht_model_info *ht_model_describe(const ht_model *model) {
    return &model->info;
}

const char *ht_model_base_tokenizer(const ht_model *model) {
    return model->base_tokenizer_sha256;
}

bool ht_model_set_base_tokenizer(ht_model *model, const char *path, ht_error *error) {
    if (!model->base_tokenizer_sha256) {
        return ht_fail(error, HT_ERROR_USAGE, "model %s has a tokenizer of its own", model->info.name);
    }
    if (model->tokenizer) {
        return true; /* Its SHA-256 allows no other. */
    }
    return ht_read_base_tokenizer(model, path, error);
}

static ht_path beside(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    ht_path result;
    snprintf(result.text, sizeof result.text, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
    return result;
}

bool ht_model_set_base(ht_model *model, const char *path, ht_error *error) {
    if (!model->info.base_id) {
        return ht_fail(error, HT_ERROR_USAGE, "model %s is complete and takes no base encoder", model->info.name);
    }
    if (!model->tokenizer) {
        ht_path tokenizer = beside(path, "tokenizer.json");
        if (!ht_read_base_tokenizer(model, tokenizer.text, error)) {
            return false;
        }
    }
    if (!ht_array_reserve(&model->base, 1)) {
        return ht_fail_memory(error);
    }
    ht_safetensors *base = ht_safetensors_open(path, error);
    if (!base) {
        return false;
    }
    uint64_t size = ht_safetensors_file(base)->size;
    if (size != model->info.base_bytes) {
        ht_safetensors_close(base);
        return ht_fail(error, HT_ERROR_MODEL, "%s: it has %" PRIu64 " bytes, but %s, the base of %s, has %" PRIu64,
                       path, size, model->info.base_id, model->info.name, model->info.base_bytes);
    }
    model->base.items[model->base.count++] = base;
    model->info.needs_base = false;
    return true;
}
