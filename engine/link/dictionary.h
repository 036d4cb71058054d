/* A dictionary is a few indexes: one for each index file, and one that was built of all its sources. */
#ifndef HT_ENGINE_LINK_DICTIONARY_H
#define HT_ENGINE_LINK_DICTIONARY_H

#include "engine/base/array.h"
#include "engine/link/index/index.h"

struct ht_dictionary {
    ht_dictionary_info info;
    HT_ARRAY(const char *) types;
    size_t count;
    ht_index indexes[];
};

#endif
