#include "engine/link/similarity.h"

#include <math.h>

enum { SHORTEST_MISSPELT = 7 };

/* What a generic root or a modifier weighs, where others weigh 4 and more. */
#define LIGHT_WEIGHT 2.0F

static size_t common_prefix_length(ht_string a, ht_string b) {
    size_t length = 0;
    while (length < a.length && length < b.length && a.data[length] == b.data[length]) {
        length++;
    }
    return length;
}

static ht_string suffix_from(ht_string word, size_t start) {
    return start < word.length ? (ht_string){word.data + start, word.length - start} : (ht_string){"", 0};
}

/* Whether one letter after the first is changed, missing, or swapped with the next. */
static bool is_misspelling(ht_string a, ht_string b) {
    size_t at = common_prefix_length(a, b);
    if (a.length < SHORTEST_MISSPELT || b.length < SHORTEST_MISSPELT || at == 0 || a.data[0] <= '9') {
        return false;
    }
    if (a.length != b.length) {
        return ht_strings_equal(suffix_from(a, at + (a.length > b.length)), suffix_from(b, at + (b.length > a.length)));
    }
    bool swapped = at + 1 < a.length && a.data[at] == b.data[at + 1] && a.data[at + 1] == b.data[at];
    return ht_strings_equal(suffix_from(a, at + 1 + swapped), suffix_from(b, at + 1 + swapped));
}

/* Whether two words start alike for `shared` letters or more, and only a few follow in the shorter and the longer. */
static bool start_alike(ht_string a, ht_string b, size_t shared, size_t after_shorter, size_t after_longer) {
    size_t shorter = a.length < b.length ? a.length : b.length, longer = a.length + b.length - shorter;
    size_t prefix = common_prefix_length(a, b);
    return prefix >= shared && shorter - prefix <= after_shorter && longer - prefix <= after_longer;
}

static float root_similarity(const ht_root *a, const ht_root *b) {
    if (ht_strings_equal(a->text, b->text)) {
        return ht_strings_equal(a->stem, b->stem) ? 1 : 0.9F;
    }
    if (a->kind == HT_ROOT_GENERIC && b->kind == HT_ROOT_GENERIC) {
        return 0.8F;
    }
    if (is_misspelling(a->stem, b->stem)) {
        return 0.9F;
    }
    if (a->kind != HT_ROOT_SPECIFIC) {
        return 0;
    }
    /* Endings that roots.c does not know: "edematous", "epileptiform". */
    if (start_alike(a->text, b->text, 5, 0, 2)) {
        return 0.8F;
    }
    return start_alike(a->stem, b->stem, 6, 2, 5) ? 0.7F : 0;
}

/* A text may leave out less of a dictionary's name than it may add: "hepatitis B", "type 2". */
static bool is_essential(const ht_root *root, bool listed) {
    if (listed && (root->text.length <= 2 || ht_word_in(root->text, " acut chron high low "))) {
        return true;
    }
    return root->kind == HT_ROOT_ESSENTIAL;
}

/* A long word is a rare one, and says more. */
static float root_weight(const ht_root *root) {
    if (root->kind == HT_ROOT_GENERIC || root->kind == HT_ROOT_MODIFIER) {
        return LIGHT_WEIGHT;
    }
    return 4.0F + (float)root->text.length / 2;
}

/* How much of `own` has a like root in `other`, from 0 to 1. */
static float coverage(const ht_roots *own, const ht_roots *other, bool listed) {
    float covered = 0, all = 0;
    for (size_t i = 0; i < own->count; i++) {
        const ht_root *root = &own->items[i];
        float best = 0;
        for (size_t j = 0; j < other->count && best < 1; j++) {
            best = fmaxf(best, root_similarity(root, &other->items[j]));
        }
        if (best == 0 && is_essential(root, listed)) {
            return 0;
        }
        covered += root_weight(root) * best;
        all += root_weight(root);
    }
    return all > 0 ? covered / all : 0;
}

float ht_similarity(const ht_roots *query, const ht_roots *listed) {
    /* A name that says less than the query is likelier right than one that says more. */
    return coverage(listed, query, true) * powf(coverage(query, listed, false), 0.75F);
}
