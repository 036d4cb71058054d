#include "engine/link/dictionary.h"

#include "engine/base/error.h"
#include "engine/base/sized.h"
#include "engine/link/sources/formats.h"
#include "engine/link/types.h"
#include "engine/text/utf8.h"

#include <stdlib.h>

static bool read_files(ht_dictionary *dictionary, ht_builder *builder, const char *const *paths, size_t count,
                       bool copy, ht_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (ht_file_is_index(paths[i])) {
            if (!ht_index_open(&dictionary->indexes[dictionary->count++], paths[i], copy, error)) {
                return false;
            }
        } else if (!ht_read_source(paths[i], builder, error)) {
            return false;
        }
    }
    if (dictionary->count < count) {
        return ht_builder_finish(builder, &dictionary->indexes[dictionary->count++], error);
    }
    return true;
}

static bool add_type(ht_dictionary *dictionary, const char *type) {
    for (size_t i = 0; i < dictionary->types.count; i++) {
        if (strcmp(dictionary->types.items[i], type) == 0) {
            return true;
        }
    }
    return strcmp(type, HT_TYPE_OTHER) == 0 || ht_array_push(&dictionary->types, type);
}

static bool summarize(ht_dictionary *dictionary, ht_error *error) {
    for (size_t i = 0; i < dictionary->count; i++) {
        const ht_index *index = &dictionary->indexes[i];
        dictionary->info.entries += index->sections[HT_SECTION_ENTRIES].count;
        dictionary->info.names += index->sections[HT_SECTION_NAMES].count;
        for (size_t j = 0; j < index->sections[HT_SECTION_TYPES].count; j++) {
            if (!add_type(dictionary, ht_index_type(index, j))) {
                return ht_fail_memory(error);
            }
        }
    }
    return true;
}

ht_dictionary *ht_dictionary_open(const char *const *paths, size_t count, const ht_dictionary_options *options,
                                  ht_error *error) {
    ht_dictionary_options wanted;
    if (!ht_sized_read(&wanted, sizeof wanted, options, "ht_dictionary_options", error)) {
        return NULL;
    }
    if (wanted.type && ht_utf8_check(ht_string_of(wanted.type)) != strlen(wanted.type)) {
        ht_set_error(error, HT_ERROR_USAGE, "the type is not UTF-8");
        return NULL;
    }
    ht_dictionary *dictionary = calloc(1, sizeof *dictionary + count * sizeof *dictionary->indexes);
    ht_builder *builder = ht_builder_new(wanted.type, !(wanted.flags & HT_DICTIONARY_EXACT));
    bool opened = dictionary && builder;
    if (opened) {
        opened = read_files(dictionary, builder, paths, count, wanted.flags & HT_DICTIONARY_COPY, error);
    } else {
        ht_set_no_memory(error);
    }
    ht_builder_free(builder);
    if (!opened || !summarize(dictionary, error)) {
        ht_dictionary_free(dictionary);
        return NULL;
    }
    return dictionary;
}

void ht_dictionary_free(ht_dictionary *dictionary) {
    if (!dictionary) {
        return;
    }
    for (size_t i = 0; i < dictionary->count; i++) {
        ht_index_close(&dictionary->indexes[i]);
    }
    free((void *)dictionary->types.items);
    free(dictionary);
}

const ht_dictionary_info *ht_dictionary_describe(const ht_dictionary *dictionary) {
    return &dictionary->info;
}

bool ht_dictionary_has_id(const ht_dictionary *dictionary, const char *id) {
    for (size_t i = 0; i < dictionary->count; i++) {
        if (ht_index_has_id(&dictionary->indexes[i], ht_string_of(id))) {
            return true;
        }
    }
    return false;
}

const char *ht_dictionary_type(const ht_dictionary *dictionary, size_t index) {
    return index < dictionary->types.count ? dictionary->types.items[index] : NULL;
}

bool ht_dictionary_save(const ht_dictionary *dictionary, const char *path, ht_error *error) {
    if (dictionary->count != 1) {
        return ht_fail(error, HT_ERROR_USAGE,
                       "an index cannot be joined with other files; build from its sources, or use it beside them");
    }
    return ht_index_save(&dictionary->indexes[0], path, error);
}
