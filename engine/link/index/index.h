/* Reading an index. A file may have been made by anyone, so every number in it is checked where it is used. */
#ifndef HT_ENGINE_LINK_INDEX_INDEX_H
#define HT_ENGINE_LINK_INDEX_INDEX_H

#include "engine/link/index/format.h"

typedef struct {
    void *image;
    size_t bytes;
    bool mapped;
    struct {
        const void *items;
        size_t count;
    } sections[HT_SECTION_COUNT];
} ht_index;

bool ht_file_is_index(const char *path);

bool ht_index_open(ht_index *index, const char *path, bool copy, ht_error *error);

/* Takes over an image from malloc that ht_builder_finish has just made. */
void ht_index_adopt(ht_index *index, void *image, size_t bytes);

/* Of all that follows the header. `bytes` is a multiple of HT_INDEX_ALIGNMENT. */
uint32_t ht_index_checksum(const void *image, size_t bytes);

/* Zero is a closed index. */
void ht_index_close(ht_index *index);

bool ht_index_save(const ht_index *index, const char *path, ht_error *error);

/* Out of range, a string is "", an entry has no id, and a name has no text and no entry. Strings are valid UTF-8. */
const char *ht_index_string(const ht_index *index, uint32_t offset);
const char *ht_index_type(const ht_index *index, size_t number);
ht_index_entry ht_index_entry_at(const ht_index *index, uint32_t number);
ht_index_name ht_index_name_at(const ht_index *index, uint32_t number);

typedef struct {
    const ht_key_posting *next, *end;
    uint32_t check;
} ht_key_search;

ht_key_search ht_index_search(const ht_index *index, ht_key_kind kind, uint64_t key);
bool ht_key_search_next(ht_key_search *search, uint32_t *target);

bool ht_index_has_id(const ht_index *index, ht_string id);

/* The bucket of one of ht_word_keys, which other keys may share. */
const ht_word_posting *ht_index_word_postings(const ht_index *index, uint64_t key, size_t *count);

#endif
