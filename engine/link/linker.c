#include "engine/link/linker.h"

#include "engine/base/error.h"
#include "engine/base/sized.h"
#include "engine/model/model.h"

#include <stdlib.h>

#define ALIASES_FILE "aliases.csv"

static bool open_aliases(ht_linker *linker, const ht_model *model, ht_error *error) {
    if (!model || !ht_path_exists(model->folder.text, ALIASES_FILE)) {
        return true;
    }
    ht_path path = ht_path_join(model->folder.text, ALIASES_FILE);
    linker->aliases = ht_dictionary_open((const char *const[]){path.text}, 1, NULL, error);
    return linker->aliases != NULL;
}

ht_linker *ht_linker_new(const ht_linker_options *options, ht_error *error) {
    ht_linker_options wanted;
    if (!ht_sized_read(&wanted, sizeof wanted, options, "ht_linker_options", error)) {
        return NULL;
    }
    ht_linker *linker = calloc(1, sizeof *linker);
    if (!linker) {
        ht_set_no_memory(error);
        return NULL;
    }
    linker->dictionary = wanted.dictionary;
    linker->watched = wanted.watch;
    if (wanted.watch) {
        linker->watch_list = ht_watch_list_new(wanted.watch);
        if (!linker->watch_list) {
            ht_set_no_memory(error);
            goto failed;
        }
    }
    if ((wanted.dictionary || wanted.watch) && !open_aliases(linker, wanted.model, error)) {
        goto failed;
    }
    return linker;

failed:
    ht_linker_free(linker);
    return NULL;
}

void ht_linker_free(ht_linker *linker) {
    if (linker) {
        ht_watch_list_free(linker->watch_list);
        ht_dictionary_free(linker->aliases);
        free(linker);
    }
}

bool ht_linker_search(const ht_linker *linker, bool watch_list, const char *type, ht_query query,
                      ht_link_candidates *found) {
    ht_search search = {.dictionary = watch_list ? linker->watched : linker->dictionary,
                        .aliases = linker->aliases ? &linker->aliases->indexes[0] : NULL,
                        .type = type,
                        .family = ht_family_of(type),
                        .found = found,
                        .first = found->count};
    if (search.dictionary) {
        /* A watch list has few names, so a near spelling of one is mostly another name. */
        query.near_spellings = !watch_list;
        ht_search_run(&search, &query);
    }
    return !search.out_of_memory;
}
