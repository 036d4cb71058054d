/* An index file: a header, a table of sections, and the sections, each an array that starts at a multiple of 8.
 * Numbers are little-endian. A reader ignores sections that it does not know, so adding one needs no new version. */
#ifndef HT_ENGINE_LINK_INDEX_FORMAT_H
#define HT_ENGINE_LINK_INDEX_FORMAT_H

#include "engine/link/hash.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an index is used in place");

#define HT_INDEX_MAGIC "\x89headtail index\n"

enum { HT_INDEX_VERSION = 2, HT_INDEX_MAGIC_BYTES = 16, HT_INDEX_ALIGNMENT = 8, HT_INDEX_MAX_TYPES = 1024 };

typedef struct {
    char magic[HT_INDEX_MAGIC_BYTES];
    uint32_t version;
    uint32_t checksum; /* ht_index_checksum of the file. */
    uint64_t bytes;    /* Of the whole file. */
    uint64_t section_count;
} ht_index_header;

/* Its place in the table says which one it is. */
typedef struct {
    uint64_t offset, bytes;
} ht_index_section;

/* A hash table is two sections. Its postings stand bucket by bucket, and the first section has the number of each
 * bucket's first posting, then the number of all. */
typedef enum {
    HT_SECTION_STRINGS, /* UTF-8, each with a NUL. A string is known by its offset here, and 0 is "". */
    HT_SECTION_TYPES,   /* uint32_t: each string that is some entry's type. */
    HT_SECTION_ENTRIES,
    HT_SECTION_NAMES,
    HT_SECTION_KEY_BUCKETS,
    HT_SECTION_KEY_POSTINGS,
    HT_SECTION_WORD_BUCKETS,
    HT_SECTION_WORD_POSTINGS,
    HT_SECTION_COUNT
} ht_section_kind;

typedef struct {
    uint32_t id, name, type; /* Strings. */
    uint32_t parent;         /* The entry that it lies in, as a town in its state; or HT_NONE. */
    uint32_t first_name;     /* The names that it was first given follow this one. */
    uint32_t taxon;          /* A gene's species, by its number in NCBI Taxonomy; or 0. */
    float weight;            /* Of entries that share a name, the heavier is likelier meant. A logarithm. */
} ht_index_entry;

typedef enum { HT_RANK_PREFERRED, HT_RANK_SYNONYM, HT_RANK_WEAK } ht_name_rank;

typedef struct {
    uint32_t text; /* A string. */
    uint32_t entry;
    uint32_t rank;
} ht_index_name;

/* One table holds keys of three kinds, each as ht_hash_pair(key, kind). The low bits choose the bucket. */
typedef enum { HT_KEY_EXACT, HT_KEY_LOOSE, HT_KEY_ID } ht_key_kind;

typedef struct {
    uint32_t check;  /* The hash's high half. */
    uint32_t target; /* A name, or for HT_KEY_ID an entry. */
} ht_key_posting;

/* For near spellings: the names that have a word with some beginning or end. */
typedef struct {
    uint32_t name;
    uint32_t trigrams[2]; /* ht_trigram_bits, low half first. */
} ht_word_posting;

#endif
