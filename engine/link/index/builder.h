/* Making an index. A failure is sticky: add freely, and ht_builder_finish reports it. Text must be valid UTF-8. */
#ifndef HT_ENGINE_LINK_INDEX_BUILDER_H
#define HT_ENGINE_LINK_INDEX_BUILDER_H

#include "engine/link/index/index.h"

typedef struct ht_builder ht_builder;

/* `default_type` may be NULL. Without `near_spellings` the index is smaller and quicker to make. */
ht_builder *ht_builder_new(const char *default_type, bool near_spellings);
void ht_builder_free(ht_builder *builder);

/* Starts an entry, to which the calls below then apply. Its id is `prefix` and `id`. If there is one with this id and
 * type already, goes on with that one. `name` may be empty if a preferred name follows. */
void ht_builder_entry(ht_builder *builder, const char *prefix, ht_string id, ht_string name, ht_string type);

/* White space at either end is dropped, and so is an empty name. */
void ht_builder_name(ht_builder *builder, ht_string name, ht_name_rank rank);

/* Adds each of a list. Returns how many there were. */
size_t ht_builder_names(ht_builder *builder, ht_string names, char separator, ht_name_rank rank);

/* An entry that is given several weights keeps the greatest. */
void ht_builder_weight(ht_builder *builder, float weight);

void ht_builder_taxon(ht_builder *builder, uint32_t taxon);

/* Gives the entry a code, such as "US.TX", by which others name it as their parent. A parent may come later, in another
 * file or never. One without a weight gets that of its children together. */
void ht_builder_code(ht_builder *builder, uint64_t code);
void ht_builder_parent(ht_builder *builder, uint64_t code);

bool ht_builder_finish(ht_builder *builder, ht_index *index, ht_error *error);

#endif
