#include "worker/models/shards.h"

#include <jansson.h>
#include <string.h>

#include "worker/base/path.h"
#include "worker/models/cache.h"

enum { MAX_SHARDS = 256 };

static bool is_listed(const string_list *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static bool add_names(json_t *files, string_list *names, failure *error) {
    if (json_object_size(files) == 0) {
        return fail(error, "%s lists no files", SHARD_INDEX);
    }
    const char *tensor;
    json_t *file;
    json_object_foreach (files, tensor, file) {
        const char *name = json_string_value(file);
        if (name && is_listed(names, name)) {
            continue;
        }
        if (!name || !repository_name_is_valid(name) || names->count >= MAX_SHARDS) {
            return fail(error, "%s must list at most %d files, by plain names", SHARD_INDEX, MAX_SHARDS);
        }
        if (!string_list_add(names, name, strlen(name))) {
            return fail_memory(error);
        }
    }
    return true;
}

bool shards_list(const char *folder, string_list *names, failure *error) {
    json_t *index = json_load_file(path_of("%s/%s", folder, SHARD_INDEX).text, 0, NULL);
    const bool ok = add_names(json_object_get(index, "weight_map"), names, error);
    json_decref(index);
    return ok;
}
