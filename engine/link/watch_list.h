/* Finding a watch list's names in a text, without firing on common words. */
#ifndef HT_ENGINE_LINK_WATCH_LIST_H
#define HT_ENGINE_LINK_WATCH_LIST_H

#include "engine/base/array.h"
#include "engine/link/dictionary.h"
#include "engine/text/utf8.h"

typedef struct ht_watch_list ht_watch_list;

typedef struct {
    ht_range range;   /* With the signs that belong to the name, as in $TSLA. */
    ht_range words;   /* Without them. */
    const char *type; /* The entry's, which may be "". */
    bool common;      /* It is made of common words. */
} ht_watch_match;

typedef HT_ARRAY(ht_watch_match) ht_watch_matches;

/* NULL: out of memory. */
ht_watch_list *ht_watch_list_new(const ht_dictionary *dictionary);
void ht_watch_list_free(ht_watch_list *list);

/* Appends the matches, by their first word. They may nest and cross. False: out of memory. */
bool ht_watch_list_find(const ht_watch_list *list, ht_string text, ht_watch_matches *matches);

#endif
