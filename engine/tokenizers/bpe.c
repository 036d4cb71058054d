#include "engine/tokenizers/bpe.h"

#include "engine/text/characters.h"
#include "engine/tokenizers/normalizer.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int32_t left, right, merged;
    uint32_t rank; /* From 1; 0 in a free slot. */
} merge;

struct ht_bpe {
    int32_t byte_ids[256];
    merge *merges; /* An open hash table. */
    uint32_t slot_bits, merge_count;
};

ht_bpe *ht_bpe_new(const int32_t byte_ids[256], size_t merge_count) {
    ht_bpe *bpe = calloc(1, sizeof *bpe);
    if (!bpe) {
        return NULL;
    }
    memcpy(bpe->byte_ids, byte_ids, sizeof bpe->byte_ids);
    do {
        bpe->slot_bits++;
    } while (1U << bpe->slot_bits < 2 * merge_count);
    bpe->merges = calloc(1U << bpe->slot_bits, sizeof *bpe->merges);
    if (!bpe->merges) {
        free(bpe);
        return NULL;
    }
    return bpe;
}

void ht_bpe_free(ht_bpe *bpe) {
    if (bpe) {
        free(bpe->merges);
        free(bpe);
    }
}

/* The pair's slot, or the free one where it would go. */
static merge *find_merge(const ht_bpe *bpe, int32_t left, int32_t right) {
    uint64_t hash = ((uint64_t)left << 32U | (uint32_t)right) * 0x9e3779b97f4a7c15U;
    uint32_t last = (1U << bpe->slot_bits) - 1;
    for (uint32_t index = (uint32_t)(hash >> (64 - bpe->slot_bits));; index = (index + 1) & last) {
        merge *found = &bpe->merges[index];
        if (!found->rank || (found->left == left && found->right == right)) {
            return found;
        }
    }
}

void ht_bpe_add_merge(ht_bpe *bpe, int32_t left, int32_t right, int32_t merged) {
    *find_merge(bpe, left, right) = (merge){left, right, merged, ++bpe->merge_count};
}

/* UINT32_MAX if the two do not merge. */
static uint32_t rank_of(const ht_bpe *bpe, const int32_t pair[2]) {
    return find_merge(bpe, pair[0], pair[1])->rank - 1;
}

/* Merges in place, and returns the new count. Words are short, so a scan finds the next merge sooner than a heap. */
static size_t apply_merges(const ht_bpe *bpe, int32_t *pieces, size_t count) {
    uint32_t ranks[HT_NORMALIZED_WORD_BYTES + 1]; /* Of each piece with the next. */
    for (size_t i = 0; i + 1 < count; i++) {
        ranks[i] = rank_of(bpe, pieces + i);
    }
    while (count > 1) {
        size_t best = 0;
        uint32_t best_rank = UINT32_MAX;
        for (size_t i = 0; i + 1 < count; i++) {
            if (ranks[i] < best_rank) {
                best = i;
                best_rank = ranks[i];
            }
        }
        if (best_rank == UINT32_MAX) {
            break;
        }
        pieces[best] = find_merge(bpe, pieces[best], pieces[best + 1])->merged;
        count--;
        memmove(pieces + best + 1, pieces + best + 2, (count - best - 1) * sizeof *pieces);
        memmove(ranks + best + 1, ranks + best + 2, (count - best - 1) * sizeof *ranks);
        if (best > 0) {
            ranks[best - 1] = rank_of(bpe, pieces + best - 1);
        }
        if (best + 1 < count) {
            ranks[best] = rank_of(bpe, pieces + best);
        }
    }
    return count;
}

static size_t split_run(const ht_bpe *bpe, ht_string run, bool after_space, int32_t *pieces) {
    size_t count = 0;
    if (after_space && bpe->byte_ids[' '] >= 0) {
        pieces[count++] = bpe->byte_ids[' '];
    }
    for (size_t i = 0; i < run.length; i++) {
        int32_t id = bpe->byte_ids[(unsigned char)run.data[i]];
        if (id >= 0) {
            pieces[count++] = id;
        }
    }
    return apply_merges(bpe, pieces, count);
}

/* Where the run of letters, of numbers or of other characters that begins at `start` ends. A space ends it too. */
static size_t run_end(ht_string word, size_t start) {
    size_t end = start;
    ht_character_group first = HT_GROUP_OTHER;
    for (size_t next = start; end < word.length && word.data[end] != ' '; end = next) {
        ht_character_group group = ht_character_group_of(ht_utf8_next(word.data, &next));
        if (end == start) {
            first = group;
        } else if (group != first) {
            break;
        }
    }
    return end;
}

/* Within one word, GPT-2's pattern comes down to such runs, each with the space before it. */
size_t ht_bpe_split(const ht_bpe *bpe, ht_string word, bool after_space, int32_t *pieces) {
    size_t count = 0;
    for (size_t start = 0;;) {
        size_t end = run_end(word, start);
        count += split_run(bpe, (ht_string){word.data + start, end - start}, after_space, pieces + count);
        if (end == word.length) {
            return count;
        }
        after_space = word.data[end] == ' ';
        start = after_space ? end + 1 : end;
    }
}
