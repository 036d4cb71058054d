#include "worker/linking/type_check.h"

#include <string.h>

#include "worker/base/buffer.h"
#include "worker/base/sanitize.h"
#include "worker/base/suggest.h"
#include "worker/display/prose.h"

enum { MAX_LISTED = 8 };

static bool links_any(const char *type, const ht_model_info *model) {
    for (size_t i = 0; i < model->type_count; i++) {
        if (ht_type_links(type, model->types[i])) {
            return true;
        }
    }
    return false;
}

void check_dictionary_types(const ht_dictionary *dictionary, const ht_model *model, logger *log) {
    const ht_model_info *info = ht_model_describe(model);
    buffer unused = {0}, known = {0};
    size_t count = 0;
    for (size_t i = 0; ht_dictionary_type(dictionary, i); i++) {
        const char *type = ht_dictionary_type(dictionary, i);
        if (!links_any(type, info) && ++count <= MAX_LISTED) {
            buffer_printf(&unused, "%s\"%s\"", count > 1 ? ", " : "", sanitized_excerpt(type, strlen(type)).text);
        }
    }
    for (size_t i = 0; i < info->type_count; i++) {
        buffer_printf(&known, "%s%s", i > 0 ? ", " : "", info->types[i]);
    }
    if (count > 0) {
        log_warning(log, "link.dictionaries: the entries of the type%s %s%s link nothing, since %s finds only %s",
                    prose_plural((double)count), buffer_text(&unused), count > MAX_LISTED ? " and more" : "",
                    info->name, buffer_text(&known));
    }
    buffer_free(&unused);
    buffer_free(&known);
}

void check_watch_list_types(const ht_dictionary *watch_list, const ht_model *model, logger *log) {
    const ht_model_info *info = ht_model_describe(model);
    for (size_t i = 0; ht_dictionary_type(watch_list, i); i++) {
        const char *type = ht_dictionary_type(watch_list, i);
        suggestion search = {.given = type};
        for (size_t j = 0; j < info->type_count; j++) {
            suggestion_consider(&search, info->types[j]);
        }
        if (!links_any(type, info) && suggestion_is_close(&search)) {
            log_warning(log, "link.watch: %s does not find the type \"%s\"; did you mean %s?", info->name,
                        sanitized_excerpt(type, strlen(type)).text, search.nearest);
        }
    }
}
