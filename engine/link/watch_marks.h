/* Adding a watch list's names to a result's entities, where the model missed them. */
#ifndef HT_ENGINE_LINK_WATCH_MARKS_H
#define HT_ENGINE_LINK_WATCH_MARKS_H

#include "engine/link/watch_list.h"

/* The new entities' types point into the list, so their addresses are added to `borrowed_types`.
 * False: out of memory. */
bool ht_mark_watched_names(const ht_watch_list *list, ht_result *result, ht_map *borrowed_types);

#endif
