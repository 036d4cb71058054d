#include "engine/link/index/builder.h"

#include "engine/base/array.h"
#include "engine/base/error.h"
#include "engine/link/index/word_keys.h"
#include "engine/link/variants.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_STRING_BYTES = INT32_MAX, KEYS_IN_BUCKET = 2, WORDS_IN_BUCKET = 4 };

typedef struct {
    uint32_t entry;
    uint64_t code;
} parent_link;

/* A posting before it is put in its bucket. */
typedef struct {
    uint32_t hash;
    ht_key_posting posting;
} pending_key;

typedef struct {
    uint32_t hash;
    ht_word_posting posting;
} pending_word;

struct ht_builder {
    const char *default_type;
    bool near_spellings;
    HT_ARRAY(char) strings;
    HT_ARRAY(uint32_t) types;
    HT_ARRAY(ht_index_entry) entries;
    HT_ARRAY(ht_index_name) names;
    HT_ARRAY(pending_key) keys;
    HT_ARRAY(pending_word) words;
    HT_ARRAY(parent_link) parents;
    ht_map type_strings, entries_by_id, entries_by_code;

    uint32_t entry; /* The one that is being added to. */
    ht_family family;
    bool entry_has_near_spellings;
    ht_error error;
};

static bool failed(const ht_builder *builder) {
    return builder->error.status != HT_OK;
}

/* Fails the builder if an allocation failed. Returns `allocated`. */
static bool check_allocation(ht_builder *builder, bool allocated) {
    if (!allocated && !failed(builder)) {
        ht_set_no_memory(&builder->error);
    }
    return allocated;
}

ht_builder *ht_builder_new(const char *default_type, bool near_spellings) {
    ht_builder *builder = calloc(1, sizeof *builder);
    if (builder) {
        builder->default_type = default_type ? default_type : "";
        builder->near_spellings = near_spellings;
        check_allocation(builder, ht_array_push(&builder->strings, '\0'));
    }
    return builder;
}

void ht_builder_free(ht_builder *builder) {
    if (!builder) {
        return;
    }
    free(builder->strings.items);
    free(builder->types.items);
    free(builder->entries.items);
    free(builder->names.items);
    free(builder->keys.items);
    free(builder->words.items);
    free(builder->parents.items);
    free(builder->type_strings.slots);
    free(builder->entries_by_id.slots);
    free(builder->entries_by_code.slots);
    free(builder);
}

static ht_string trim(ht_string text) {
    ht_range range = ht_utf8_trim(text, (ht_range){0, (uint32_t)text.length});
    return range.start < range.end ? (ht_string){text.data + range.start, range.end - range.start} : ht_string_of("");
}

static uint32_t add_string(ht_builder *builder, const char *prefix, ht_string text) {
    size_t offset = builder->strings.count, length = strlen(prefix) + text.length + 1;
    if (length > MAX_STRING_BYTES - offset) {
        ht_set_error(&builder->error, HT_ERROR_DICTIONARY, "the names pass 2 GiB; make several indexes of them");
        return 0;
    }
    if (!check_allocation(builder, ht_array_reserve(&builder->strings, length))) {
        return 0;
    }
    char *end = stpcpy(builder->strings.items + offset, prefix);
    end += ht_utf8_squeeze(text, end);
    *end = '\0';
    builder->strings.count = (size_t)(end + 1 - builder->strings.items);
    return (uint32_t)offset;
}

static uint32_t add_type(ht_builder *builder, ht_string type) {
    uint32_t *known = ht_map_at(&builder->type_strings, ht_hash_string(type));
    if (!check_allocation(builder, known)) {
        return 0;
    }
    if (*known == HT_NONE) {
        *known = add_string(builder, "", type);
        check_allocation(builder, ht_array_push(&builder->types, *known));
    }
    if (builder->types.count > HT_INDEX_MAX_TYPES) {
        ht_set_error(&builder->error, HT_ERROR_DICTIONARY, "the entries have more than %d types", HT_INDEX_MAX_TYPES);
    }
    return *known;
}

static void add_key(ht_builder *builder, ht_key_kind kind, uint64_t key, uint32_t target) {
    uint64_t hash = ht_hash_pair(key, kind);
    pending_key pending = {(uint32_t)hash, {(uint32_t)(hash >> 32U), target}};
    check_allocation(builder, ht_array_push(&builder->keys, pending));
}

void ht_builder_entry(ht_builder *builder, const char *prefix, ht_string id, ht_string name, ht_string type) {
    if (failed(builder)) {
        return;
    }
    type = trim(type);
    uint32_t type_string = add_type(builder, type.length ? type : ht_string_of(builder->default_type));
    uint32_t id_string = add_string(builder, prefix, trim(id));
    if (failed(builder)) {
        return;
    }
    /* An id is looked up as it is stored, with its white space squeezed. */
    uint64_t id_key = ht_hash_string(ht_string_of(builder->strings.items + id_string));
    uint32_t *known = ht_map_at(&builder->entries_by_id, ht_hash_pair(id_key, type_string));
    if (!check_allocation(builder, known)) {
        return;
    }
    if (*known == HT_NONE) {
        *known = (uint32_t)builder->entries.count;
        ht_index_entry entry = {
            .id = id_string, .type = type_string, .parent = HT_NONE, .first_name = (uint32_t)builder->names.count};
        check_allocation(builder, ht_array_push(&builder->entries, entry));
        add_key(builder, HT_KEY_ID, id_key, *known);
    } else {
        builder->strings.count = id_string; /* The entry has its own copy. */
    }
    const char *type_name = builder->strings.items + type_string;
    builder->entry = *known;
    builder->family = ht_family_of(type_name);
    builder->entry_has_near_spellings = builder->near_spellings && ht_family_has_near_spellings(builder->family) &&
                                        strcmp(type_name, HT_TYPE_OTHER) != 0;
    ht_builder_name(builder, name, HT_RANK_PREFERRED);
}

static void add_word_keys(ht_builder *builder, const ht_name *name, uint32_t number) {
    ht_stems stems;
    ht_name_stems(name, &stems);
    if (stems.count > HT_NEAR_MAX_WORDS) {
        return;
    }
    ht_roots roots;
    ht_roots_of(&stems, builder->family, &roots);
    uint64_t keys[HT_MAX_WORD_KEYS], bits = ht_trigram_bits(&roots);
    size_t count = ht_word_keys(&roots, builder->family, keys);
    for (size_t i = 0; i < count; i++) {
        pending_word pending = {(uint32_t)keys[i], {number, {(uint32_t)bits, (uint32_t)(bits >> 32U)}}};
        check_allocation(builder, ht_array_push(&builder->words, pending));
    }
}

static void add_name(ht_builder *builder, ht_string text, ht_name_rank rank) {
    ht_index_entry *entry = &builder->entries.items[builder->entry];
    if (ht_string_is(text, builder->strings.items + entry->name)) {
        return;
    }
    uint32_t string = add_string(builder, "", text), number = (uint32_t)builder->names.count;
    if (rank == HT_RANK_PREFERRED && entry->name == 0) {
        entry->name = string;
    }
    ht_name name;
    if (!ht_name_read(text, &name)) {
        return;
    }
    check_allocation(builder, ht_array_push(&builder->names, (ht_index_name){string, builder->entry, rank}));
    add_key(builder, HT_KEY_EXACT, ht_name_key(&name), number);
    if (!ht_family_has_proper_names(builder->family)) {
        add_key(builder, HT_KEY_LOOSE, ht_name_loose_key(&name), number);
    }
    if (builder->entry_has_near_spellings) {
        add_word_keys(builder, &name, number);
    }
    ht_range core = ht_name_core(&name, builder->family);
    if (rank != HT_RANK_WEAK && core.end - core.start < name.count) {
        add_name(builder, ht_name_slice(&name, core.start, core.end), HT_RANK_WEAK);
    }
}

void ht_builder_name(ht_builder *builder, ht_string name, ht_name_rank rank) {
    name = trim(name);
    if (failed(builder) || name.length == 0) {
        return;
    }
    add_name(builder, name, rank);
    ht_variant_id normal;
    if (builder->family == HT_FAMILY_VARIANT && ht_variant_normalize(name, &normal)) {
        add_name(builder, ht_string_of(normal.text), HT_RANK_WEAK);
    }
}

size_t ht_builder_names(ht_builder *builder, ht_string names, char separator, ht_name_rank rank) {
    size_t count = 0;
    for (size_t start = 0; start < names.length; count++) {
        const char *found = memchr(names.data + start, separator, names.length - start);
        size_t end = found ? (size_t)(found - names.data) : names.length;
        ht_builder_name(builder, (ht_string){names.data + start, end - start}, rank);
        start = end + 1;
    }
    return count;
}

void ht_builder_weight(ht_builder *builder, float weight) {
    if (!failed(builder)) {
        ht_index_entry *entry = &builder->entries.items[builder->entry];
        entry->weight = fmaxf(entry->weight, weight);
    }
}

void ht_builder_taxon(ht_builder *builder, uint32_t taxon) {
    if (!failed(builder)) {
        builder->entries.items[builder->entry].taxon = taxon;
    }
}

void ht_builder_code(ht_builder *builder, uint64_t code) {
    uint32_t *entry = ht_map_at(&builder->entries_by_code, code);
    if (check_allocation(builder, entry)) {
        *entry = builder->entry;
    }
}

void ht_builder_parent(ht_builder *builder, uint64_t code) {
    check_allocation(builder, ht_array_push(&builder->parents, (parent_link){builder->entry, code}));
}

/* Of several parents that an entry named, it gets the first that exists. */
static void resolve_parents(ht_builder *builder) {
    ht_index_entry *entries = builder->entries.items;
    for (size_t i = 0; i < builder->parents.count; i++) {
        parent_link link = builder->parents.items[i];
        uint32_t parent = ht_map_get(&builder->entries_by_code, link.code);
        if (entries[link.entry].parent == HT_NONE && parent != HT_NONE && parent != link.entry) {
            entries[link.entry].parent = parent;
        }
    }
    /* GeoNames gives a region no population, so it is taken to be that of its towns. */
    double *sums = calloc(builder->entries.count + 1, sizeof *sums);
    if (!check_allocation(builder, sums)) {
        return;
    }
    for (size_t i = 0; i < builder->entries.count; i++) {
        if (entries[i].parent != HT_NONE) {
            sums[entries[i].parent] += exp((double)entries[i].weight);
        }
    }
    for (size_t i = 0; i < builder->entries.count; i++) {
        if (sums[i] > 0 && entries[i].weight == 0) {
            entries[i].weight = (float)log(sums[i]);
        }
    }
    free(sums);
}

/* An array of postings, each after its hash. */
typedef struct {
    const char *pending;
    size_t count, posting_bytes, bucket_count;
} table;

static uint32_t bucket_of(const table *source, size_t number) {
    uint32_t hash;
    memcpy(&hash, source->pending + number * (sizeof hash + source->posting_bytes), sizeof hash);
    return hash % (uint32_t)source->bucket_count;
}

/* A counting sort, which keeps the order within a bucket. `starts` is all zeros. */
static void write_table(const table *source, uint32_t *starts, char *postings) {
    for (size_t i = 0; i < source->count; i++) {
        starts[bucket_of(source, i)]++;
    }
    for (size_t i = 1; i <= source->bucket_count; i++) {
        starts[i] += starts[i - 1];
    }
    for (size_t i = source->count; i-- > 0;) {
        const char *posting = source->pending + i * (sizeof(uint32_t) + source->posting_bytes) + sizeof(uint32_t);
        memcpy(postings + --starts[bucket_of(source, i)] * source->posting_bytes, posting, source->posting_bytes);
    }
}

bool ht_builder_finish(ht_builder *builder, ht_index *index, ht_error *error) {
    if (!failed(builder)) {
        resolve_parents(builder);
    }
    if (failed(builder)) {
        return ht_fail(error, builder->error.status, "%s", builder->error.message);
    }
    const table keys = {(const char *)builder->keys.items, builder->keys.count, sizeof(ht_key_posting),
                        builder->keys.count / KEYS_IN_BUCKET + 1};
    const table words = {(const char *)builder->words.items, builder->words.count, sizeof(ht_word_posting),
                         builder->words.count / WORDS_IN_BUCKET + 1};
    const ht_string contents[HT_SECTION_COUNT] = {
        [HT_SECTION_STRINGS] = {builder->strings.items, builder->strings.count},
        [HT_SECTION_TYPES] = {(char *)builder->types.items, builder->types.count * sizeof(uint32_t)},
        [HT_SECTION_ENTRIES] = {(char *)builder->entries.items, builder->entries.count * sizeof(ht_index_entry)},
        [HT_SECTION_NAMES] = {(char *)builder->names.items, builder->names.count * sizeof(ht_index_name)},
        [HT_SECTION_KEY_BUCKETS] = {NULL, (keys.bucket_count + 1) * sizeof(uint32_t)},
        [HT_SECTION_KEY_POSTINGS] = {NULL, keys.count * keys.posting_bytes},
        [HT_SECTION_WORD_BUCKETS] = {NULL, (words.bucket_count + 1) * sizeof(uint32_t)},
        [HT_SECTION_WORD_POSTINGS] = {NULL, words.count * words.posting_bytes},
    };
    ht_index_section sections[HT_SECTION_COUNT];
    ht_index_header header = {
        .version = HT_INDEX_VERSION, .bytes = sizeof header + sizeof sections, .section_count = HT_SECTION_COUNT};
    for (int kind = 0; kind < HT_SECTION_COUNT; kind++) {
        sections[kind] = (ht_index_section){header.bytes, contents[kind].length};
        header.bytes += (contents[kind].length + HT_INDEX_ALIGNMENT - 1) / HT_INDEX_ALIGNMENT * HT_INDEX_ALIGNMENT;
    }
    char *image = calloc(1, header.bytes);
    if (!image) {
        return ht_fail_memory(error);
    }
    memcpy(image + sizeof header, sections, sizeof sections);
    for (int kind = 0; kind < HT_SECTION_COUNT; kind++) {
        if (contents[kind].data) {
            memcpy(image + sections[kind].offset, contents[kind].data, contents[kind].length);
        }
    }
    write_table(&keys, (uint32_t *)(image + sections[HT_SECTION_KEY_BUCKETS].offset),
                image + sections[HT_SECTION_KEY_POSTINGS].offset);
    write_table(&words, (uint32_t *)(image + sections[HT_SECTION_WORD_BUCKETS].offset),
                image + sections[HT_SECTION_WORD_POSTINGS].offset);
    memcpy(header.magic, HT_INDEX_MAGIC, sizeof header.magic);
    header.checksum = ht_index_checksum(image, header.bytes);
    memcpy(image, &header, sizeof header);
    ht_index_adopt(index, image, header.bytes);
    return true;
}
