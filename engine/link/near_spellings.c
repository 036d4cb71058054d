#include "engine/link/near_spellings.h"

#include "engine/link/index/word_keys.h"
#include "engine/link/similarity.h"

#include <math.h>
#include <stdlib.h>

/* The work for one name is bounded, whatever the size of the dictionary. */
enum { MAX_POSTINGS = 6000, SHORTLIST = 48 };

/* Chosen on the dev splits of BC5CDR, NCBI disease and BioRED, as the similarity below which an id is more often wrong
 * than right. */
#define LEAST_DISEASE_SIMILARITY 0.4F
#define LEAST_SIMILARITY 0.8F

/* A name that is this much less similar than the best stays a candidate, since the record may favour it. */
#define MARGIN 0.1F

/* If the best is an alias of an id that the dictionary lacks, a broader name may do, but not any. */
#define MISSING_ID_MARGIN 0.4F

/* What a whole unit of similarity counts for in a candidate's score. */
#define SIMILARITY_WEIGHT 60.0F

/* An id that several near names have is likelier than one that a single name has. */
#define REPEAT_BONUS 0.7F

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

static void add_to_shortlist(shortlist *list, listed_name name) {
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
static void list_names(shortlist *list, const ht_index *index, const ht_roots *query, ht_family family) {
    uint64_t keys[HT_MAX_WORD_KEYS], bits = ht_trigram_bits(query);
    size_t count = ht_word_keys(query, family, keys), budget = MAX_POSTINGS;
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
            add_to_shortlist(list, (listed_name){index, posting->name, shared / (3 * all + own + 1)});
        }
    }
}

static float similarity_of(const ht_search *search, const ht_roots *query, listed_name listed) {
    ht_index_name row = ht_index_name_at(listed.index, listed.name);
    const char *type = ht_index_string(listed.index, ht_index_entry_at(listed.index, row.entry).type);
    ht_name name;
    if (!ht_type_links(type, search->type) ||
        !ht_name_read(ht_string_of(ht_index_string(listed.index, row.text)), &name)) {
        return 0;
    }
    ht_stems stems;
    ht_roots roots;
    ht_name_stems(&name, &stems);
    ht_roots_of(&stems, search->family, &roots);
    return ht_similarity(query, &roots);
}

static bool has_entry(const ht_search *search, listed_name listed) {
    ht_index_entry entry = ht_index_entry_at(listed.index, ht_index_name_at(listed.index, listed.name).entry);
    return ht_dictionary_has_id(search->dictionary, ht_index_string(listed.index, entry.id));
}

static bool has_untyped_entries(const ht_index *index) {
    for (size_t i = 0; i < index->sections[HT_SECTION_TYPES].count; i++) {
        if (!ht_index_type(index, i)[0]) {
            return true;
        }
    }
    return false;
}

/* "Renal impairment" is to find "renal disease" too. */
static void add_general_root(ht_roots *roots) {
    for (size_t i = 0; i < roots->count && roots->count < HT_NAME_MAX_WORDS; i++) {
        if (roots->items[i].kind == HT_ROOT_GENERIC) {
            roots->items[roots->count++].text = ht_string_of(HT_ROOT_OF_DISEASE);
            return;
        }
    }
}

static void make_shortlist(const ht_search *search, const ht_stems *stems, ht_roots query, shortlist *list) {
    add_general_root(&query);
    /* Entries without a type are indexed by their stems. */
    ht_roots plain;
    ht_roots_of(stems, HT_FAMILY_OTHER, &plain);
    list->count = 0;
    for (size_t i = 0; i < search->dictionary->count; i++) {
        const ht_index *index = &search->dictionary->indexes[i];
        list_names(list, index, &query, search->family);
        if (search->family == HT_FAMILY_DISEASE && has_untyped_entries(index)) {
            list_names(list, index, &plain, HT_FAMILY_OTHER);
        }
    }
    if (search->aliases) {
        list_names(list, search->aliases, &query, search->family);
    }
}

void ht_search_near_spellings(ht_search *search, ht_string text) {
    ht_name name;
    if (!ht_family_has_near_spellings(search->family) || !ht_name_read(text, &name)) {
        return;
    }
    ht_stems stems;
    ht_roots query;
    shortlist list;
    ht_name_stems(&name, &stems);
    ht_roots_of(&stems, search->family, &query);
    make_shortlist(search, &stems, query, &list);
    float similarities[SHORTLIST];
    float least = search->family == HT_FAMILY_DISEASE ? LEAST_DISEASE_SIMILARITY : LEAST_SIMILARITY;
    for (size_t i = 0; i < list.count; i++) {
        similarities[i] = similarity_of(search, &query, list.items[i]);
        if (similarities[i] > least) {
            least = fmaxf(least, similarities[i] - (has_entry(search, list.items[i]) ? MARGIN : MISSING_ID_MARGIN));
        }
    }
    search->repeat_bonus = REPEAT_BONUS;
    for (size_t i = 0; i < list.count; i++) {
        if (similarities[i] >= least) {
            /* The overlap of trigrams breaks ties between names that are equally similar. */
            const ht_index *index = list.items[i].index;
            ht_search_add(search, index, list.items[i].name,
                          index == search->aliases ? "near a learnt alias" : "near spelling",
                          SIMILARITY_WEIGHT * (similarities[i] - 1) + list.items[i].overlap);
        }
    }
    search->repeat_bonus = 0;
}
