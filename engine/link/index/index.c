#include "engine/link/index/index.h"

#include "engine/base/error.h"
#include "engine/text/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const size_t ITEM_BYTES[HT_SECTION_COUNT] = {
    [HT_SECTION_STRINGS] = 1,
    [HT_SECTION_TYPES] = sizeof(uint32_t),
    [HT_SECTION_ENTRIES] = sizeof(ht_index_entry),
    [HT_SECTION_NAMES] = sizeof(ht_index_name),
    [HT_SECTION_KEY_BUCKETS] = sizeof(uint32_t),
    [HT_SECTION_KEY_POSTINGS] = sizeof(ht_key_posting),
    [HT_SECTION_WORD_BUCKETS] = sizeof(uint32_t),
    [HT_SECTION_WORD_POSTINGS] = sizeof(ht_word_posting),
};

bool ht_file_is_index(const char *path) {
    /* Looking into a pipe would take its first bytes away from the reader of sources. */
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return false;
    }
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return false;
    }
    char magic[HT_INDEX_MAGIC_BYTES];
    bool found = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, HT_INDEX_MAGIC, sizeof magic) == 0;
    fclose(file);
    return found;
}

/* False if a section does not lie within the image. */
static bool find_sections(ht_index *index) {
    const ht_index_header *header = index->image;
    const ht_index_section *table = (const ht_index_section *)(header + 1);
    if (header->section_count < HT_SECTION_COUNT ||
        header->section_count > (index->bytes - sizeof *header) / sizeof *table) {
        return false;
    }
    for (int kind = 0; kind < HT_SECTION_COUNT; kind++) {
        ht_index_section section = table[kind];
        if (section.offset % HT_INDEX_ALIGNMENT != 0 || section.offset > index->bytes ||
            section.bytes > index->bytes - section.offset || section.bytes / ITEM_BYTES[kind] >= HT_NONE) {
            return false;
        }
        index->sections[kind].items = (const char *)index->image + section.offset;
        index->sections[kind].count = section.bytes / ITEM_BYTES[kind];
    }
    const char *strings = index->sections[HT_SECTION_STRINGS].items;
    size_t length = index->sections[HT_SECTION_STRINGS].count;
    return length > 0 && strings[length - 1] == '\0' && index->sections[HT_SECTION_TYPES].count <= HT_INDEX_MAX_TYPES;
}

/* Every worker reads the whole index at its start, and zlib's CRC-32 took a quarter of that time. These independent
 * lanes keep up with memory. Each step is one-to-one, so a changed word always changes its lane. */
uint32_t ht_index_checksum(const void *image, size_t bytes) {
    enum { LANES = 8 };
    const char *words = (const char *)image + sizeof(ht_index_header);
    uint64_t lanes[LANES] = {0}, sum = HT_HASH_START;
    for (size_t i = 0; i < (bytes - sizeof(ht_index_header)) / sizeof(uint64_t); i++) {
        uint64_t word;
        memcpy(&word, words + i * sizeof word, sizeof word);
        word = (lanes[i % LANES] + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
        lanes[i % LANES] = word ^ word >> 32U;
    }
    for (size_t i = 0; i < LANES; i++) {
        sum = ht_hash_pair(sum, lanes[i]);
    }
    return (uint32_t)sum;
}

static bool fail_damaged(const char *path, const char *how, ht_error *error) {
    return ht_fail(error, HT_ERROR_DICTIONARY, "%s: the index is damaged: %s; copy or build it again", path, how);
}

static bool check(ht_index *index, const char *path, ht_error *error) {
    const ht_index_header *header = index->image;
    if (header->version != HT_INDEX_VERSION) {
        return ht_fail(error, HT_ERROR_DICTIONARY,
                       "%s: the index has format version %u, and this headtail reads version %d; build it again", path,
                       header->version, HT_INDEX_VERSION);
    }
    if (header->bytes != index->bytes) {
        return fail_damaged(path, header->bytes > index->bytes ? "it is cut short" : "it is too long", error);
    }
    if (index->bytes % HT_INDEX_ALIGNMENT != 0 || ht_index_checksum(index->image, index->bytes) != header->checksum) {
        return fail_damaged(path, "its checksum is wrong", error);
    }
    if (!find_sections(index)) {
        return fail_damaged(path, "its table of sections is wrong", error);
    }
    return true;
}

static bool fail_system(const char *path, ht_error *error) {
    return ht_fail(error, HT_ERROR_DICTIONARY, "%s: %s", path, strerror(errno));
}

static bool load(ht_index *index, FILE *file, const char *path, bool copy, ht_error *error) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0) {
        return fail_system(path, error);
    }
    index->bytes = (size_t)status.st_size;
    if (index->bytes < sizeof(ht_index_header)) {
        return fail_damaged(path, "it is cut short", error);
    }
    if (!copy) {
        void *image = mmap(NULL, index->bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, fileno(file), 0);
        if (image == MAP_FAILED) {
            return fail_system(path, error);
        }
        index->image = image;
        index->mapped = true;
        return true;
    }
    index->image = malloc(index->bytes);
    if (!index->image) {
        return ht_fail_memory(error);
    }
    if (fread(index->image, index->bytes, 1, file) != 1) {
        return fail_damaged(path, "it is cut short", error);
    }
    return true;
}

bool ht_index_open(ht_index *index, const char *path, bool copy, ht_error *error) {
    *index = (ht_index){0};
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return fail_system(path, error);
    }
    bool loaded = load(index, file, path, copy, error);
    fclose(file);
    if (!loaded || !check(index, path, error)) {
        ht_index_close(index);
        return false;
    }
    return true;
}

void ht_index_adopt(ht_index *index, void *image, size_t bytes) {
    *index = (ht_index){.image = image, .bytes = bytes};
    find_sections(index);
}

void ht_index_close(ht_index *index) {
    if (index->mapped) {
        munmap(index->image, index->bytes);
    } else {
        free(index->image);
    }
    *index = (ht_index){0};
}

static bool write_all(const ht_index *index, FILE *file) {
    if (fwrite(index->image, index->bytes, 1, file) != 1 || fflush(file) != 0) {
        return false;
    }
    return fsync(fileno(file)) == 0;
}

bool ht_index_save(const ht_index *index, const char *path, ht_error *error) {
    /* A thread id alone repeats in a container, where a build that was killed may have left its file. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char temporary[PATH_MAX + 64];
    snprintf(temporary, sizeof temporary, "%s.%d.%ld.part", path, (int)gettid(), now.tv_nsec);
    FILE *file = fopen(temporary, "wbxe");
    if (!file) {
        return fail_system(path, error);
    }
    bool saved = write_all(index, file);
    if (saved) {
        saved = rename(temporary, path) == 0;
    }
    if (!saved) {
        fail_system(path, error);
        unlink(temporary);
    }
    fclose(file);
    return saved;
}

const char *ht_index_string(const ht_index *index, uint32_t offset) {
    if (offset >= index->sections[HT_SECTION_STRINGS].count) {
        return "";
    }
    ht_string text = ht_string_of((const char *)index->sections[HT_SECTION_STRINGS].items + offset);
    return ht_utf8_check(text) == text.length ? text.data : "";
}

const char *ht_index_type(const ht_index *index, size_t number) {
    const uint32_t *types = index->sections[HT_SECTION_TYPES].items;
    return number < index->sections[HT_SECTION_TYPES].count ? ht_index_string(index, types[number]) : "";
}

ht_index_entry ht_index_entry_at(const ht_index *index, uint32_t number) {
    const ht_index_entry *entries = index->sections[HT_SECTION_ENTRIES].items;
    if (number >= index->sections[HT_SECTION_ENTRIES].count || !isfinite(entries[number].weight)) {
        return (ht_index_entry){.parent = HT_NONE};
    }
    return entries[number];
}

ht_index_name ht_index_name_at(const ht_index *index, uint32_t number) {
    const ht_index_name *names = index->sections[HT_SECTION_NAMES].items;
    if (number >= index->sections[HT_SECTION_NAMES].count || names[number].rank > HT_RANK_WEAK) {
        return (ht_index_name){.entry = HT_NONE};
    }
    return names[number];
}

/* The postings of a hash's bucket. They are in the section after that of the buckets. */
static ht_range find_bucket(const ht_index *index, ht_section_kind buckets, uint64_t hash) {
    const uint32_t *starts = index->sections[buckets].items;
    size_t count = index->sections[buckets].count;
    if (count < 2) {
        return (ht_range){0, 0};
    }
    uint32_t bucket = (uint32_t)hash % (uint32_t)(count - 1);
    ht_range range = {starts[bucket], starts[bucket + 1]};
    if (range.start > range.end || range.end > index->sections[buckets + 1].count) {
        return (ht_range){0, 0};
    }
    return range;
}

ht_key_search ht_index_search(const ht_index *index, ht_key_kind kind, uint64_t key) {
    uint64_t hash = ht_hash_pair(key, kind);
    ht_range range = find_bucket(index, HT_SECTION_KEY_BUCKETS, hash);
    const ht_key_posting *postings = index->sections[HT_SECTION_KEY_POSTINGS].items;
    return (ht_key_search){postings + range.start, postings + range.end, (uint32_t)(hash >> 32U)};
}

bool ht_key_search_next(ht_key_search *search, uint32_t *target) {
    while (search->next < search->end) {
        const ht_key_posting *posting = search->next++;
        if (posting->check == search->check) {
            *target = posting->target;
            return true;
        }
    }
    return false;
}

bool ht_index_has_id(const ht_index *index, ht_string id) {
    ht_key_search entries = ht_index_search(index, HT_KEY_ID, ht_hash_string(id));
    uint32_t entry;
    return ht_key_search_next(&entries, &entry);
}

const ht_word_posting *ht_index_word_postings(const ht_index *index, uint64_t key, size_t *count) {
    ht_range range = find_bucket(index, HT_SECTION_WORD_BUCKETS, key);
    *count = range.end - range.start;
    return (const ht_word_posting *)index->sections[HT_SECTION_WORD_POSTINGS].items + range.start;
}
