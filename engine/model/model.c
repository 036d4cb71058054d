#include "engine/model/model.h"

#include "engine/base/error.h"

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

static bool open_weights(ht_model *model, ht_error *error) {
    const char *folder = model->folder.text;
    const char *name = model->info.base_id ? "adapters.safetensors" : "model.safetensors";
    ht_path path = ht_path_join(folder, name);
    if (!ht_path_exists(folder, name) && ht_path_exists(folder, "pytorch_model.bin")) {
        return ht_fail(error, HT_ERROR_MODEL,
                       "%s is missing, and pytorch_model.bin is a pickle, which headtail does not read: load the model "
                       "with transformers and call save_pretrained",
                       path.text);
    }
    model->weights = ht_safetensors_open(path.text, error);
    if (!model->weights) {
        return false;
    }
    model->info.needs_base = model->info.base_id != NULL;
    if (model->info.needs_base && ht_path_exists(folder, "base/model.safetensors")) {
        path = ht_path_join(folder, "base/model.safetensors");
        return ht_model_set_base(model, path.text, error);
    }
    return true;
}

static bool load(ht_model *model, const char *folder, ht_error *error) {
    if (!set_folder(model, folder, error) || !ht_read_encoder_config(model, error)) {
        return false;
    }
    bool described = ht_path_exists(folder, "headtail.json");
    if (!(described ? ht_read_description(model, error) : ht_read_flat_labels(model, error))) {
        return false;
    }
    model->info.types = model->types.items;
    model->info.type_count = model->types.count;
    return ht_read_tokenizer(model, error) && open_weights(model, error);
}

ht_model *ht_model_open(const char *folder, ht_error *error) {
    ht_model *model = calloc(1, sizeof *model);
    if (!(model ? load(model, folder, error) : ht_fail_memory(error))) {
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
    }
    free(model->types.items);
    json_decref(model->config);
    json_decref(model->description);
    ht_tokenizer_free(model->tokenizer);
    free(model->vocabulary);
    ht_safetensors_close(model->weights);
    ht_safetensors_close(model->base);
    free(model->id);
    free(model);
}

const ht_model_info *ht_model_describe(const ht_model *model) {
    return &model->info;
}

bool ht_model_set_base(ht_model *model, const char *path, ht_error *error) {
    if (!model->info.base_id) {
        return ht_fail(error, HT_ERROR_USAGE, "model %s is complete and takes no base encoder", model->info.name);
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
    ht_safetensors_close(model->base);
    model->base = base;
    model->info.needs_base = false;
    return true;
}

const char *ht_model_find_type(const ht_model *model, const char *name) {
    for (size_t i = 0; i < model->types.count; i++) {
        if (strcmp(model->types.items[i], name) == 0) {
            return model->types.items[i];
        }
    }
    return NULL;
}

const char *ht_model_add_type(ht_model *model, const char *name) {
    const char *known = ht_model_find_type(model, name);
    return known ? known : ht_array_push(&model->types, name) ? name : NULL;
}
