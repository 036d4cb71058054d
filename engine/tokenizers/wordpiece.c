/* An open hash table. Longest match asks for every prefix of a word, and most are not there. So the hash grows a byte
 * at a time, which gives all the prefixes' hashes in one pass, and a slot holds enough of its hash to turn a miss away
 * without a look at the piece. */
#include "engine/tokenizers/wordpiece.h"

#include "engine/base/error.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PIECES = 1 << 21, MAX_FILE_BYTES = 1 << 28, SLOTS_PER_PIECE = 3, CHECK_BITS = 10 };

typedef struct {
    uint32_t start;
    uint32_t length : 31;
    uint32_t continues : 1; /* Its line starts with ##, which `start` is past. */
} piece;

typedef struct {
    uint32_t line : 32 - CHECK_BITS; /* From 1; 0 in a free slot. */
    uint32_t check : CHECK_BITS;
} slot;

struct ht_vocabulary {
    char *file;
    piece *pieces;
    slot *slots;
    uint32_t count, slot_bits;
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

static key make_key(const char *data, size_t length, bool continues) {
    uint64_t hash = empty_hash(continues);
    for (size_t i = 0; i < length; i++) {
        hash = hash_byte(hash, data[i]);
    }
    return (key){data, length, continues, hash};
}

static uint32_t check_of(uint64_t hash) {
    return (uint32_t)(hash >> 30U) % (1U << CHECK_BITS);
}

/* The key's slot, or the free one where it would go. */
static inline slot *find_slot(const ht_vocabulary *vocabulary, key wanted) {
    uint32_t last = (1U << vocabulary->slot_bits) - 1;
    for (uint32_t index = (uint32_t)(wanted.hash >> (64 - vocabulary->slot_bits));; index = (index + 1) & last) {
        slot *candidate = &vocabulary->slots[index];
        if (!candidate->line) {
            return candidate;
        }
        if (candidate->check != check_of(wanted.hash)) {
            continue;
        }
        piece found = vocabulary->pieces[candidate->line - 1];
        if (found.length == wanted.length && found.continues == wanted.continues &&
            memcmp(vocabulary->file + found.start, wanted.data, wanted.length) == 0) {
            return candidate;
        }
    }
}

/* Of two equal lines the later counts, as in Hugging Face's reader. */
static void add_line(ht_vocabulary *vocabulary, size_t start, size_t end) {
    const char *file = vocabulary->file;
    while (end > start && (unsigned char)file[end - 1] < 0x80 && ht_is_space((uint32_t)file[end - 1])) {
        end--;
    }
    bool continues = end - start > 2 && file[start] == '#' && file[start + 1] == '#';
    start += continues ? 2 : 0;
    key added = make_key(file + start, end - start, continues);
    vocabulary->pieces[vocabulary->count++] = (piece){(uint32_t)start, (uint32_t)added.length, continues};
    *find_slot(vocabulary, added) = (slot){vocabulary->count, check_of(added.hash)};
    if (added.length > vocabulary->longest[continues]) {
        vocabulary->longest[continues] = added.length;
    }
}

static size_t line_end(ht_string file, size_t start) {
    const char *end = memchr(file.data + start, '\n', file.length - start);
    return end ? (size_t)(end - file.data) : file.length;
}

static bool count_lines(ht_string file, size_t *lines, ht_error *error) {
    if (file.length == 0) {
        return ht_fail(error, HT_ERROR_MODEL, "it is empty");
    }
    if (file.length > MAX_FILE_BYTES) {
        return ht_fail(error, HT_ERROR_MODEL, "it is larger than %d MiB", MAX_FILE_BYTES >> 20);
    }
    size_t valid = ht_utf8_check(file);
    if (valid < file.length) {
        return ht_fail(error, HT_ERROR_MODEL, "it is not UTF-8 at byte %zu", valid);
    }
    for (size_t start = 0; start < file.length; start = line_end(file, start) + 1) {
        *lines += 1;
    }
    return *lines <= MAX_PIECES || ht_fail(error, HT_ERROR_MODEL, "it has more than %d lines", MAX_PIECES);
}

static bool load(ht_vocabulary *vocabulary, ht_string file, ht_error *error) {
    size_t lines = 0;
    if (!count_lines(file, &lines, error)) {
        return false;
    }
    do {
        vocabulary->slot_bits++;
    } while (1U << vocabulary->slot_bits < lines * SLOTS_PER_PIECE);
    vocabulary->file = malloc(file.length);
    vocabulary->pieces = calloc(lines + 1, sizeof(piece));
    vocabulary->slots = calloc(1U << vocabulary->slot_bits, sizeof(slot));
    if (!vocabulary->file || !vocabulary->pieces || !vocabulary->slots) {
        return ht_fail_memory(error);
    }
    memcpy(vocabulary->file, file.data, file.length);
    bool has_bom = file.length >= 3 && memcmp(file.data, "\xef\xbb\xbf", 3) == 0;
    for (size_t start = has_bom ? 3 : 0; start < file.length;) {
        size_t end = line_end(file, start);
        add_line(vocabulary, start, end);
        start = end + 1;
    }
    return true;
}

ht_vocabulary *ht_vocabulary_new(ht_string file, ht_error *error) {
    ht_vocabulary *vocabulary = calloc(1, sizeof *vocabulary);
    if (!(vocabulary ? load(vocabulary, file, error) : ht_fail_memory(error))) {
        ht_vocabulary_free(vocabulary);
        return NULL;
    }
    return vocabulary;
}

void ht_vocabulary_free(ht_vocabulary *vocabulary) {
    if (vocabulary) {
        free(vocabulary->file);
        free(vocabulary->pieces);
        free(vocabulary->slots);
        free(vocabulary);
    }
}

int32_t ht_vocabulary_size(const ht_vocabulary *vocabulary) {
    return (int32_t)vocabulary->count;
}

int32_t ht_vocabulary_find(const ht_vocabulary *vocabulary, ht_string word) {
    return (int32_t)find_slot(vocabulary, make_key(word.data, word.length, false))->line - 1;
}

/* Returns the length of the longest piece that `rest` starts with, or 0. Pieces are valid UTF-8, so none can end
 * inside a character. */
static size_t longest_piece(const ht_vocabulary *vocabulary, ht_string rest, bool continues, int32_t *id) {
    size_t length = rest.length < vocabulary->longest[continues] ? rest.length : vocabulary->longest[continues];
    uint64_t hashes[HT_WORD_MAX_BYTES + 1];
    uint64_t hash = empty_hash(continues);
    for (size_t i = 0; i < length; i++) {
        hashes[i + 1] = hash = hash_byte(hash, rest.data[i]);
    }
    for (; length > 0; length--) {
        const slot *found = find_slot(vocabulary, (key){rest.data, length, continues, hashes[length]});
        if (found->line) {
            *id = (int32_t)found->line - 1;
            break;
        }
    }
    return length;
}

size_t ht_vocabulary_split(const ht_vocabulary *vocabulary, ht_string word, int32_t *pieces) {
    size_t count = 0;
    for (; word.length > 0; count++) {
        size_t length = longest_piece(vocabulary, word, count > 0, &pieces[count]);
        if (length == 0) {
            return 0;
        }
        word = (ht_string){word.data + length, word.length - length};
    }
    return count;
}
