#include "engine/model/weights.h"

#include "engine/base/error.h"
#include "engine/model/settings.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SHARDS = 256 };

static bool open_file(ht_weights *weights, const char *folder, const char *name, ht_error *error) {
    if (!ht_array_reserve(weights, 1)) {
        return ht_fail_memory(error);
    }
    ht_path path = ht_path_join(folder, name);
    ht_safetensors *file = ht_safetensors_open(path.text, error);
    if (!file) {
        return false;
    }
    weights->items[weights->count++] = file;
    return true;
}

static int by_text(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* The distinct files of the index, sorted. */
static size_t list_shards(ht_settings *index, const char *names[MAX_SHARDS]) {
    json_t *files = json_object_get(index->root, "weight_map");
    const char *tensor = NULL;
    json_t *file = NULL;
    size_t count = 0;
    json_object_foreach (files, tensor, file) {
        const char *name = ht_settings_string(index, files, tensor);
        if (bsearch(&name, names, count, sizeof *names, by_text)) {
            continue;
        }
        if (strchr(name, '/') || count == MAX_SHARDS) {
            ht_settings_refuse(index, "weight_map must name at most %d files, all in this folder", MAX_SHARDS);
            break;
        }
        names[count++] = name;
        qsort(names, count, sizeof *names, by_text);
    }
    if (count == 0) {
        ht_settings_refuse(index, "weight_map names no files");
    }
    return count;
}

static bool open_shards(ht_weights *weights, const char *folder, const char *index_name, ht_error *error) {
    ht_settings index;
    ht_settings_load(&index, folder, index_name, error);
    const char *names[MAX_SHARDS];
    size_t count = list_shards(&index, names);
    bool opened = !index.failed;
    for (size_t i = 0; opened && i < count; i++) {
        opened = open_file(weights, folder, names[i], error);
    }
    json_decref(index.root);
    return opened;
}

bool ht_weights_open(ht_weights *weights, const char *folder, const char *name, ht_error *error) {
    if (ht_path_exists(folder, name)) {
        return open_file(weights, folder, name, error);
    }
    char index_name[NAME_MAX + 1];
    snprintf(index_name, sizeof index_name, "%s.index.json", name);
    if (ht_path_exists(folder, index_name)) {
        return open_shards(weights, folder, index_name, error);
    }
    if (ht_path_exists(folder, "pytorch_model.bin") || ht_path_exists(folder, "pytorch_model.bin.index.json")) {
        return ht_fail(error, HT_ERROR_MODEL,
                       "%s: it has no %s, and pytorch_model.bin is a pickle, which headtail does not read. Convert it "
                       "with: headtail-train convert-model %s -o FOLDER",
                       folder, name, folder);
    }
    return open_file(weights, folder, name, error);
}

void ht_weights_close(ht_weights *weights) {
    for (size_t i = 0; i < weights->count; i++) {
        ht_safetensors_close(weights->items[i]);
    }
    free(weights->items);
}
