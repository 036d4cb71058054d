#include "engine/link/near_spellings.h"

#include "engine/link/index/word_keys.h"

#include <math.h>
#include <stdlib.h>

/* The work for one name is bounded, whatever the size of the dictionary. */
enum { MAX_POSTINGS = 6000, SHORTLIST = 32, MAX_WORD_BYTES = 63 };

/* Chosen on BC5CDR's dev split, as the similarity below which an id is more often wrong than right. */
#define LEAST_DISEASE_SIMILARITY 0.45F
#define LEAST_SIMILARITY 0.85F

/* What such words as "disease" weigh, where others weigh 4 and more. */
#define GENERIC_WEIGHT 2.0F

/* What a whole unit of similarity counts for in a candidate's score. */
#define SIMILARITY_WEIGHT 60.0F

typedef struct {
    const ht_index *index;
    uint32_t name;
    float overlap;
} listed_name;

/* The names whose trigrams are most like the query's, best first. */
typedef struct {
    listed_name items[SHORTLIST];
    size_t count;
} shortlist;

static void consider(shortlist *list, listed_name name) {
    if (list->count == SHORTLIST && name.overlap <= list->items[SHORTLIST - 1].overlap) {
        return;
    }
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].name == name.name && list->items[i].index == name.index) {
            return;
        }
    }
    size_t at = list->count < SHORTLIST ? list->count++ : SHORTLIST - 1;
    for (; at > 0 && list->items[at - 1].overlap < name.overlap; at--) {
        list->items[at] = list->items[at - 1];
    }
    list->items[at] = name;
}

typedef struct {
    const ht_word_posting *postings;
    size_t count;
} bucket;

static int by_size(const void *a, const void *b) {
    const bucket *x = a, *y = b;
    if (x->count != y->count) {
        return x->count < y->count ? -1 : 1;
    }
    return (x->postings > y->postings) - (x->postings < y->postings);
}

/* Reads the buckets of the rarest words first. */
static void list_names(shortlist *list, const ht_index *index, const ht_stems *query, ht_family family, bool untyped) {
    uint64_t keys[HT_MAX_WORD_KEYS], bits = ht_trigram_bits(query);
    size_t count = ht_word_keys(query, untyped ? HT_FAMILY_OTHER : family, keys), budget = MAX_POSTINGS;
    bucket buckets[HT_MAX_WORD_KEYS];
    for (size_t i = 0; i < count; i++) {
        buckets[i].postings = ht_index_word_postings(index, keys[i], &buckets[i].count);
    }
    qsort(buckets, count, sizeof *buckets, by_size);
    float own = (float)__builtin_popcountll(bits);
    for (size_t i = 0; i < count && buckets[i].count <= budget; i++) {
        budget -= buckets[i].count;
        for (size_t j = 0; j < buckets[i].count; j++) {
            const ht_word_posting *posting = &buckets[i].postings[j];
            uint64_t other = (uint64_t)posting->trigrams[1] << 32U | posting->trigrams[0];
            float shared = (float)__builtin_popcountll(bits & other), all = (float)__builtin_popcountll(other);
            /* A name that says less than the query is likelier right than one that says more. */
            consider(list, (listed_name){index, posting->name, shared / (3 * all + own + 1)});
        }
    }
}

static size_t edit_distance(ht_string a, ht_string b) {
    uint8_t row[MAX_WORD_BYTES + 1];
    for (size_t j = 0; j <= b.length; j++) {
        row[j] = (uint8_t)j;
    }
    for (size_t i = 1; i <= a.length; i++) {
        uint8_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.length; j++) {
            uint8_t replaced = diagonal + (a.data[i - 1] != b.data[j - 1]);
            uint8_t moved = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < moved ? replaced : moved;
        }
    }
    return row[b.length];
}

/* Words that say only that something is a disease. */
static bool is_generic(ht_string stem) {
    return ht_word_in(
        stem,
        " diseas syndrom abnormaliti induced disturbanc symptom dysfunction impairment lesion complication deficit damag injuri toxiciti involvement illness impaired anomali ");
}

/* From 0 to 1. With `endings`, "hypertensive" is like "hypertension". */
static float word_similarity(ht_string a, ht_string b, bool endings) {
    size_t shorter = a.length < b.length ? a.length : b.length, longer = a.length + b.length - shorter, prefix = 0;
    while (prefix < shorter && a.data[prefix] == b.data[prefix]) {
        prefix++;
    }
    if (prefix == longer) {
        return 1;
    }
    if (endings && is_generic(a) && is_generic(b)) {
        return 0.7F;
    }
    if (shorter < 4 || longer > MAX_WORD_BYTES || a.data[0] <= '9') {
        return 0;
    }
    if (shorter >= 7 && longer - shorter <= 1 && prefix > 0 && edit_distance(a, b) == 1) {
        return 0.9F;
    }
    if (endings && prefix >= 5 && shorter - prefix <= 3 && longer - prefix <= 5 && 2 * prefix > longer) {
        return 0.8F;
    }
    if (endings && prefix == shorter && longer - prefix <= 3) {
        return 0.8F;
    }
    return 0;
}

/* Whether a disease's name means another without this word: "non-Hodgkin", "hepatitis B", "type 2". A text may leave
 * out less of a dictionary's name than it may add. */
static bool is_essential(ht_string stem, bool of_dictionary) {
    if (of_dictionary && (stem.length <= 2 || ht_word_in(stem, " acut chronic "))) {
        return true;
    }
    return ht_word_in(stem, " non anti without ");
}

static float word_weight(ht_string stem) {
    if (is_generic(stem) || ht_word_in(stem, " acut chronic sever mild decreased increased reduced function a or ")) {
        return GENERIC_WEIGHT;
    }
    return 4.0F + (float)stem.length / 2;
}

/* How much of `own` has a like word in `other`, from 0 to 1. Except in a disease, every word must have one. */
static float coverage(const ht_stems *own, const ht_stems *other, bool disease, bool of_dictionary) {
    float covered = 0, all = 0;
    for (size_t i = 0; i < own->count; i++) {
        ht_string word = own->stems[i];
        float best = 0;
        for (size_t j = 0; j < other->count && best < 1; j++) {
            best = fmaxf(best, word_similarity(word, other->stems[j], disease));
        }
        if (best == 0 && (!disease || is_essential(word, of_dictionary))) {
            return 0;
        }
        covered += word_weight(word) * best;
        all += word_weight(word);
    }
    return all > 0 ? covered / all : 0;
}

static float similarity(const ht_stems *query, listed_name listed, bool disease) {
    ht_name name;
    const char *text = ht_index_string(listed.index, ht_index_name_at(listed.index, listed.name).text);
    if (!ht_name_read(ht_string_of(text), &name)) {
        return 0;
    }
    ht_stems stems;
    ht_name_stems(&name, &stems);
    float of_name = coverage(&stems, query, disease, true), of_query = coverage(query, &stems, disease, false);
    return disease ? of_name * sqrtf(of_query) : fminf(of_name, of_query);
}

static bool links_type(const ht_search *search, listed_name listed) {
    ht_index_entry entry = ht_index_entry_at(listed.index, ht_index_name_at(listed.index, listed.name).entry);
    return ht_type_links(ht_index_string(listed.index, entry.type), search->type);
}

static bool has_untyped_entries(const ht_index *index) {
    for (size_t i = 0; i < index->sections[HT_SECTION_TYPES].count; i++) {
        if (!ht_index_type(index, i)[0]) {
            return true;
        }
    }
    return false;
}

void ht_search_near_spellings(ht_search *search, ht_string text) {
    ht_name name;
    if (!ht_family_has_near_spellings(search->family) || !ht_name_read(text, &name)) {
        return;
    }
    bool disease = search->family == HT_FAMILY_DISEASE;
    ht_stems query;
    ht_name_stems(&name, &query);
    /* "Renal impairment" is to find "renal disease". */
    ht_stems general = query;
    for (size_t i = 0; disease && i < general.count; i++) {
        if (is_generic(general.stems[i])) {
            general.stems[i] = ht_string_of("diseas");
        }
    }
    shortlist list = {.count = 0};
    for (size_t i = 0; i < search->dictionary->count; i++) {
        const ht_index *index = &search->dictionary->indexes[i];
        list_names(&list, index, &general, search->family, false);
        if (disease && has_untyped_entries(index)) {
            list_names(&list, index, &general, search->family, true);
        }
    }
    if (search->aliases) {
        list_names(&list, search->aliases, &general, search->family, false);
    }
    float similarities[SHORTLIST], best = disease ? LEAST_DISEASE_SIMILARITY : LEAST_SIMILARITY;
    for (size_t i = 0; i < list.count; i++) {
        similarities[i] = links_type(search, list.items[i]) ? similarity(&query, list.items[i], disease) : 0;
        best = fmaxf(best, similarities[i]);
    }
    /* If the best is an alias of an id that the dictionary lacks, the next best is no answer. */
    for (size_t i = 0; i < list.count; i++) {
        if (similarities[i] >= best - 0.02F) {
            const ht_index *index = list.items[i].index;
            ht_search_add(search, index, list.items[i].name,
                          index == search->aliases ? "near a learnt alias" : "near spelling",
                          SIMILARITY_WEIGHT * (similarities[i] - 1));
        }
    }
}
