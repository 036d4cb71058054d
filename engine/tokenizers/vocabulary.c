/* An open hash table. Longest match asks for every prefix of a word, and most are not there. So the hash grows a byte
 * at a time, which gives all the prefixes' hashes in one pass, and a slot holds enough of its hash to reject a miss
 * without reading the piece. */
#include "engine/tokenizers/vocabulary.h"

#include "engine/base/array.h"

#include <stdlib.h>
#include <string.h>

enum { SLOTS_PER_PIECE = 3, CHECK_BITS = 10 };

typedef struct {
    uint32_t start;
    uint32_t length : 30;
    uint32_t continues : 1;
    uint32_t present : 1;
} entry;

typedef struct {
    uint32_t number : 32 - CHECK_BITS; /* The id plus 1; 0 in a free slot. */
    uint32_t check : CHECK_BITS;
} slot;

struct ht_vocabulary {
    HT_ARRAY(char) text;
    entry *entries; /* (size) */
    slot *slots;
    int32_t size;
    uint32_t slot_bits;
    size_t longest[2]; /* In bytes: of the pieces that start a word, and of those that continue one. */
};

typedef struct {
    const char *data;
    size_t length;
    bool continues;
    uint64_t hash;
} key;

static uint64_t hash_byte(uint64_t hash, char byte) {
    return (hash + (unsigned char)byte + 1) * 0x9e3779b97f4a7c15U;
}

static uint64_t empty_hash(bool continues) {
    return continues ? 0x2545f4914f6cdd1dU : 0;
}

static key make_key(ht_string piece, bool continues) {
    uint64_t hash = empty_hash(continues);
    for (size_t i = 0; i < piece.length; i++) {
        hash = hash_byte(hash, piece.data[i]);
    }
    return (key){piece.data, piece.length, continues, hash};
}

static uint32_t check_of(uint64_t hash) {
    return (uint32_t)(hash >> 30U) % (1U << CHECK_BITS);
}

/* The key's slot, or the free one where it would go. */
static inline slot *find_slot(const ht_vocabulary *vocabulary, key wanted) {
    uint32_t last = (1U << vocabulary->slot_bits) - 1;
    for (uint32_t index = (uint32_t)(wanted.hash >> (64 - vocabulary->slot_bits));; index = (index + 1) & last) {
        slot *candidate = &vocabulary->slots[index];
        if (!candidate->number) {
            return candidate;
        }
        if (candidate->check != check_of(wanted.hash)) {
            continue;
        }
        entry found = vocabulary->entries[candidate->number - 1];
        if (found.length == wanted.length && found.continues == wanted.continues &&
            memcmp(vocabulary->text.items + found.start, wanted.data, wanted.length) == 0) {
            return candidate;
        }
    }
}

ht_vocabulary *ht_vocabulary_new(int32_t size) {
    ht_vocabulary *vocabulary = calloc(1, sizeof *vocabulary);
    if (!vocabulary) {
        return NULL;
    }
    vocabulary->size = size;
    do {
        vocabulary->slot_bits++;
    } while (1U << vocabulary->slot_bits < (size_t)size * SLOTS_PER_PIECE);
    vocabulary->entries = calloc((size_t)size + 1, sizeof(entry));
    vocabulary->slots = calloc(1U << vocabulary->slot_bits, sizeof(slot));
    if (!vocabulary->entries || !vocabulary->slots) {
        ht_vocabulary_free(vocabulary);
        return NULL;
    }
    return vocabulary;
}

void ht_vocabulary_free(ht_vocabulary *vocabulary) {
    if (vocabulary) {
        free(vocabulary->text.items);
        free(vocabulary->entries);
        free(vocabulary->slots);
        free(vocabulary);
    }
}

bool ht_vocabulary_add(ht_vocabulary *vocabulary, int32_t id, ht_string piece, bool continues) {
    if (vocabulary->entries[id].present) {
        return true;
    }
    if (!ht_array_reserve(&vocabulary->text, piece.length + 1)) {
        return false;
    }
    vocabulary->entries[id] = (entry){(uint32_t)vocabulary->text.count, (uint32_t)piece.length, continues, true};
    memcpy(vocabulary->text.items + vocabulary->text.count, piece.data, piece.length);
    vocabulary->text.count += piece.length;
    key added = make_key(piece, continues);
    *find_slot(vocabulary, added) = (slot){(uint32_t)id + 1, check_of(added.hash)};
    if (piece.length > vocabulary->longest[continues] && piece.length <= HT_WORD_MAX_BYTES) {
        vocabulary->longest[continues] = piece.length;
    }
    return true;
}

int32_t ht_vocabulary_size(const ht_vocabulary *vocabulary) {
    return vocabulary->size;
}

int32_t ht_vocabulary_find(const ht_vocabulary *vocabulary, ht_string word) {
    return (int32_t)find_slot(vocabulary, make_key(word, false))->number - 1;
}

size_t ht_vocabulary_longest(const ht_vocabulary *vocabulary, ht_string text, bool continues, int32_t *id) {
    size_t length = text.length < vocabulary->longest[continues] ? text.length : vocabulary->longest[continues];
    uint64_t hashes[HT_WORD_MAX_BYTES + 1];
    uint64_t hash = empty_hash(continues);
    for (size_t i = 0; i < length; i++) {
        hashes[i + 1] = hash = hash_byte(hash, text.data[i]);
    }
    for (; length > 0; length--) {
        const slot *found = find_slot(vocabulary, (key){text.data, length, continues, hashes[length]});
        if (found->number) {
            *id = (int32_t)found->number - 1;
            break;
        }
    }
    return length;
}
