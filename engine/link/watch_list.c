#include "engine/link/watch_list.h"

#include "engine/link/names.h"
#include "engine/link/variants.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { FILTER_BITS_PER_NAME = 128, SHORT_PREFIX_BYTES = 10, LONGEST_ACRONYM = 4 };

static const char *const COMMON_WORDS[] = {
#include "engine/link/common_words.inc"
};

struct ht_watch_list {
    const ht_dictionary *dictionary;
    ht_map common_words;
    /* A Bloom filter of the prefixes of the names' keys, so that most words of a text cost one lookup. */
    uint8_t *filter;
    size_t filter_bits; /* A power of two. */
};

static size_t filter_bit(const ht_watch_list *list, uint64_t key) {
    return (key ^ key >> 32U) & (list->filter_bits - 1);
}

static void add_to_filter(ht_watch_list *list, const ht_name *name) {
    uint64_t key = HT_HASH_START;
    for (size_t i = 0; i < name->count; i++) {
        const ht_name_word *word = &name->words[i];
        key = ht_key_add(key, &(ht_name_word){.digits = word->digits}, i > 0 && name->words[i - 1].digits);
        for (size_t j = 0; j < word->folded.length; j++) {
            key = ht_hash_bytes(key, &word->folded.data[j], 1);
            /* A text seldom splits a word far into a name, so there only whole words are added: a fuller filter is
             * slower. */
            if (word->folded.data + j < name->folded + SHORT_PREFIX_BYTES || j + 1 == word->folded.length) {
                size_t bit = filter_bit(list, key);
                list->filter[bit / 8] |= 1U << bit % 8;
            }
        }
    }
}

static bool read_common_words(ht_map *words) {
    for (size_t i = 0; i < sizeof COMMON_WORDS / sizeof *COMMON_WORDS; i++) {
        for (const char *word = COMMON_WORDS[i]; *word; word = strchr(word, ' ') + 1) {
            if (!ht_map_add(words, ht_hash_bytes(HT_HASH_START, word, strcspn(word, " ")))) {
                return false;
            }
        }
    }
    return true;
}

ht_watch_list *ht_watch_list_new(const ht_dictionary *dictionary) {
    ht_watch_list *list = calloc(1, sizeof *list);
    if (!list) {
        return NULL;
    }
    list->dictionary = dictionary;
    list->filter_bits = FILTER_BITS_PER_NAME;
    while (list->filter_bits < dictionary->info.names * FILTER_BITS_PER_NAME / 2) {
        list->filter_bits *= 2;
    }
    list->filter = calloc(list->filter_bits / 8, 1);
    if (!list->filter || !read_common_words(&list->common_words)) {
        ht_watch_list_free(list);
        return NULL;
    }
    for (size_t i = 0; i < dictionary->count; i++) {
        const ht_index *index = &dictionary->indexes[i];
        for (uint32_t number = 0; number < index->sections[HT_SECTION_NAMES].count; number++) {
            ht_name name;
            if (ht_name_read(ht_string_of(ht_index_string(index, ht_index_name_at(index, number).text)), &name)) {
                add_to_filter(list, &name);
            }
        }
    }
    return list;
}

void ht_watch_list_free(ht_watch_list *list) {
    if (list) {
        free(list->common_words.slots);
        free(list->filter);
        free(list);
    }
}

/* Words of a text whose key is that of a listed name. */
typedef struct {
    const ht_watch_list *list;
    ht_string text;
    ht_range range;
    ht_name seen, listed;
} occurrence;

/* The character that ends at `at`, or that starts there. Beyond the text there are line breaks. */
static uint32_t character_before(ht_string text, size_t at) {
    return at > 0 ? ht_utf8_previous(text.data, &at) : '\n';
}

static uint32_t character_at(ht_string text, size_t at) {
    return at < text.length ? ht_utf8_next(text.data, &at) : '\n';
}

static bool is_capital(uint32_t code) {
    return utf8proc_category((int32_t)code) == UTF8PROC_CATEGORY_LU;
}

static bool has_category(ht_string text, utf8proc_category_t category) {
    for (size_t at = 0; at < text.length;) {
        if (utf8proc_category((int32_t)ht_utf8_next(text.data, &at)) == category) {
            return true;
        }
    }
    return false;
}

static bool is_in_capitals(ht_string text) {
    return has_category(text, UTF8PROC_CATEGORY_LU) && !has_category(text, UTF8PROC_CATEGORY_LL);
}

/* Letters and digits of the scripts that put spaces between words. */
static bool is_word_character(uint32_t code) {
    utf8proc_category_t category = utf8proc_category((int32_t)code);
    return code < 0x3000 && category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

typedef enum { GAP_HYPHEN, GAP_SPACE, GAP_PUNCTUATION, GAP_PARAGRAPH } gap_kind;

static gap_kind gap_before(const ht_name *name, size_t word) {
    gap_kind kind = GAP_HYPHEN;
    size_t line_breaks = 0;
    for (size_t at = name->words[word - 1].source.end; at < name->words[word].source.start;) {
        uint32_t code = ht_utf8_next(name->text.data, &at);
        line_breaks += code == '\n';
        if (ht_is_space(code)) {
            kind = kind > GAP_SPACE ? kind : GAP_SPACE;
        } else if (code != '-' && code != '\'' && code != 0x2019 && (code < 0x2010 || code > 0x2013)) {
            kind = GAP_PUNCTUATION;
        }
    }
    return line_breaks > 1 ? GAP_PARAGRAPH : kind;
}

/* Equal keys say nothing of what stands between the words. "The rapist" is no therapist, nor "General. Motors" a
 * company. */
static bool has_listed_gaps(const occurrence *found) {
    size_t other = 0;
    for (size_t i = 1; i < found->seen.count; i++) {
        ptrdiff_t place = found->seen.words[i].folded.data - found->seen.folded;
        while (other < found->listed.count && found->listed.words[other].folded.data - found->listed.folded < place) {
            other++;
        }
        gap_kind allowed = GAP_HYPHEN;
        if (other > 0 && other < found->listed.count &&
            found->listed.words[other].folded.data - found->listed.folded == place) {
            allowed = gap_before(&found->listed, other) >= GAP_PUNCTUATION ? GAP_PUNCTUATION : GAP_SPACE;
        }
        if (gap_before(&found->seen, i) > allowed) {
            return false;
        }
    }
    return true;
}

/* Widens the range over the signs that the listed name starts and ends with. Those of $TSLA and Disney+ must be there;
 * the dot of "Inc." need not. */
static bool include_signs(occurrence *found) {
    const ht_name *listed = &found->listed;
    for (size_t at = listed->words[0].source.start; at > 0;) {
        uint32_t sign = ht_utf8_previous(listed->text.data, &at);
        if (sign < 0x80 && character_before(found->text, found->range.start) == sign && found->range.start > 0) {
            found->range.start--;
        } else if (sign == '$' || sign == '#' || sign == '@' || sign == '.') {
            return false;
        }
    }
    for (size_t at = listed->words[listed->count - 1].source.end; at < listed->text.length;) {
        uint32_t sign = ht_utf8_next(listed->text.data, &at);
        if (sign < 0x80 && character_at(found->text, found->range.end) == sign &&
            found->range.end < found->text.length) {
            found->range.end++;
        } else if (sign == '+' || sign == '#') {
            return false;
        }
    }
    return true;
}

/* "$3M" and "1.3M" are amounts. */
static bool is_amount(const occurrence *found) {
    if (!found->seen.words[0].digits) {
        return false;
    }
    uint32_t before = character_before(found->text, found->range.start);
    if (before == '.' || before == ',') {
        return character_before(found->text, found->range.start - 1) - '0' < 10;
    }
    return utf8proc_category((int32_t)before) == UTF8PROC_CATEGORY_SC;
}

static bool is_common_word(const ht_watch_list *list, ht_string folded) {
    return ht_map_has(&list->common_words, ht_hash_string(folded));
}

static bool is_common(const occurrence *found) {
    for (size_t i = 0; i < found->seen.count; i++) {
        if (!is_common_word(found->list, found->seen.words[i].folded)) {
            return false;
        }
    }
    return true;
}

static bool starts_sentence(ht_string text, size_t at) {
    for (int looked = 0; looked < 8 && at > 0; looked++) {
        uint32_t code = ht_utf8_previous(text.data, &at);
        if (is_word_character(code) || code == ',') {
            return false;
        }
        if (code < 0x80 && strchr(".!?:\"\n", (int)code)) {
            return true;
        }
        if (code == 0x201c || code == 0x2022) {
            return true;
        }
    }
    return true;
}

/* The word on one side of the occurrence, if a single space or hyphen joins it. Otherwise it has no words. */
static void read_neighbour(const occurrence *found, bool after, ht_name *word) {
    enum { LONGEST = 32 };
    size_t edge = after ? found->range.end : found->range.start;
    uint32_t joint = after ? character_at(found->text, edge) : character_before(found->text, edge);
    word->count = 0;
    if (joint != ' ' && joint != '-' && !(after && joint == '\'')) {
        return;
    }
    size_t start = after ? edge + 1 : edge - 1, end = start;
    while (after && end - start < LONGEST && is_word_character(character_at(found->text, end))) {
        ht_utf8_next(found->text.data, &end);
    }
    while (!after && end - start < LONGEST && is_word_character(character_before(found->text, start))) {
        ht_utf8_previous(found->text.data, &start);
    }
    ht_name_read((ht_string){found->text.data + start, end - start}, word);
}

/* Whether a neighbour is a common word with the same capitals, as in a headline, where capitals say nothing. */
static bool shares_capitals(const occurrence *found, const ht_name *neighbour) {
    if (neighbour->count != 1 || !is_common_word(found->list, neighbour->words[0].folded)) {
        return false;
    }
    if (is_in_capitals(found->seen.text)) {
        return neighbour->text.length > 1 && is_in_capitals(neighbour->text);
    }
    return is_capital(character_at(neighbour->text, 0)) &&
           !starts_sentence(found->text, (size_t)(neighbour->text.data - found->text.data));
}

/* Whether one common word has its capitals because it is a name. */
static bool is_used_as_name(const occurrence *found) {
    ht_name before, after;
    read_neighbour(found, false, &before);
    read_neighbour(found, true, &after);
    if (after.count > 0 &&
        ht_word_in(after.words[0].folded, " said says announced reported shares plc inc corp ltd ")) {
        return true;
    }
    if (shares_capitals(found, &before) || shares_capitals(found, &after)) {
        return false;
    }
    return is_in_capitals(found->listed.text) || !starts_sentence(found->text, found->range.start);
}

static bool has_listed_capitals(const occurrence *found, ht_family family, bool common) {
    const ht_name *seen = &found->seen, *listed = &found->listed;
    if (is_in_capitals(listed->text) && (common || seen->text.length <= LONGEST_ACRONYM) &&
        !is_in_capitals(seen->text)) {
        return false;
    }
    if (!common) {
        return true;
    }
    if (!has_category(listed->text, UTF8PROC_CATEGORY_LU) && !ht_family_has_proper_names(family)) {
        return true;
    }
    if (family == HT_FAMILY_DISEASE && !is_in_capitals(listed->text)) {
        return true;
    }
    for (size_t i = 0; i < seen->count; i++) {
        size_t same = i < listed->count ? i : listed->count - 1;
        bool wanted = i == 0 || is_capital(character_at(listed->text, listed->words[same].source.start));
        if (wanted && !is_capital(character_at(seen->text, seen->words[i].source.start))) {
            return false;
        }
    }
    return seen->count > 1 || is_used_as_name(found);
}

static bool accept(occurrence *found, const ht_index *index, uint32_t number, ht_watch_match *match) {
    ht_index_name name = ht_index_name_at(index, number);
    if (name.rank == HT_RANK_WEAK || !ht_name_read(ht_string_of(ht_index_string(index, name.text)), &found->listed)) {
        return false;
    }
    found->range = match->words;
    if (!has_listed_gaps(found) || !include_signs(found) || is_amount(found)) {
        return false;
    }
    match->range = found->range;
    match->type = ht_index_string(index, ht_index_entry_at(index, name.entry).type);
    match->common = is_common(found);
    bool starts_with_sign = found->range.start < match->words.start;
    return starts_with_sign || has_listed_capitals(found, ht_family_of(match->type), match->common);
}

/* Of the listed names with this key, takes the one that covers most of the text. */
static bool add_match(const ht_watch_list *list, ht_string text, ht_range words, uint64_t key,
                      ht_watch_matches *matches) {
    occurrence found;
    found.list = list;
    found.text = text;
    ht_watch_match best = {0};
    for (size_t i = 0; i < list->dictionary->count; i++) {
        const ht_index *index = &list->dictionary->indexes[i];
        ht_key_search names = ht_index_search(index, HT_KEY_EXACT, key);
        uint32_t number;
        while (ht_key_search_next(&names, &number)) {
            ht_watch_match match = {.words = words};
            if (!ht_name_read((ht_string){text.data + words.start, words.end - words.start}, &found.seen)) {
                return true;
            }
            if (ht_name_key(&found.seen) == key && accept(&found, index, number, &match) &&
                match.range.end - match.range.start > best.range.end - best.range.start) {
                best = match;
            }
        }
    }
    if (!best.type) {
        return true;
    }
    return ht_array_push(matches, best);
}

/* Tries ever more words from `first` on, for as long as some listed name begins with them. */
static bool find_from(const ht_watch_list *list, ht_string text, const ht_name_word *first, ht_watch_matches *matches) {
    char folded[HT_NAME_MAX_BYTES];
    ht_name_word word = *first;
    uint64_t key = HT_HASH_START;
    bool after_digits = false;
    for (size_t count = 0; count < HT_NAME_MAX_WORDS && word.folded.length > 0; count++) {
        key = ht_key_add(key, &word, after_digits);
        size_t bit = filter_bit(list, key), offset = word.source.end;
        if (!(list->filter[bit / 8] >> bit % 8 & 1U)) {
            break;
        }
        bool whole =
            !is_word_character(character_at(text, offset)) || !is_word_character(character_before(text, offset));
        if (whole && !add_match(list, text, (ht_range){first->source.start, word.source.end}, key, matches)) {
            return false;
        }
        after_digits = word.digits;
        if (!ht_next_name_word(text, &offset, folded, sizeof folded, &word)) {
            break;
        }
    }
    return true;
}

/* A symbol may run into what is said of the gene: BRAFV600E. */
static bool find_fused(const ht_watch_list *list, ht_string text, uint32_t start, ht_watch_matches *matches) {
    enum { LONGEST = 24 };
    size_t end = start;
    while (end - start < LONGEST && is_word_character(character_at(text, end))) {
        ht_utf8_next(text.data, &end);
    }
    ht_name symbol;
    size_t length = ht_fused_symbol_length((ht_string){text.data + start, end - start});
    if (length == 0 || !ht_name_read((ht_string){text.data + start, length}, &symbol)) {
        return true;
    }
    return add_match(list, text, (ht_range){start, start + (uint32_t)length}, ht_name_key(&symbol), matches);
}

bool ht_watch_list_find(const ht_watch_list *list, ht_string text, ht_watch_matches *matches) {
    char folded[HT_NAME_MAX_BYTES];
    ht_name_word word;
    size_t offset = 0;
    while (ht_next_name_word(text, &offset, folded, sizeof folded, &word)) {
        size_t start = word.source.start;
        bool whole = !is_word_character(character_before(text, start)) || !is_word_character(character_at(text, start));
        if (whole && !find_from(list, text, &word, matches)) {
            return false;
        }
        if (whole && is_capital(character_at(text, start)) && !find_fused(list, text, word.source.start, matches)) {
            return false;
        }
    }
    return true;
}
