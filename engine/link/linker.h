#ifndef HT_ENGINE_LINK_LINKER_H
#define HT_ENGINE_LINK_LINKER_H

#include "engine/link/search.h"
#include "engine/link/watch_list.h"

/* Any of these may be NULL. */
struct ht_linker {
    const ht_dictionary *dictionary, *watched;
    ht_watch_list *watch_list;
    ht_dictionary *aliases;
};

/* Appends the candidates from the linker's dictionary or, with `watch_list`, from that list.
 * False: out of memory. */
bool ht_linker_search(const ht_linker *linker, bool watch_list, const char *type, ht_query query,
                      ht_link_candidates *found);

#endif
