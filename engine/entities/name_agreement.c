#include "engine/entities/name_agreement.h"

#include "engine/text/characters.h"

#include <stdlib.h>
#include <string.h>

/* A single letter is a name only by its context. The upper limit bounds the work for each word of the record. */
enum { SHORTEST_BYTES = 2, LONGEST_BYTES = 100 };

typedef struct {
    ht_string text;
    const char *type, *group;
    float total_score;
    size_t occurrences; /* Where the model found it, and where it missed it. */
} record_name;

typedef HT_ARRAY(record_name) record_names; /* Sorted by their text. */

static int compare_text(ht_string a, ht_string b) {
    int order = memcmp(a.data, b.data, a.length < b.length ? a.length : b.length);
    if (order != 0) {
        return order;
    }
    return (a.length > b.length) - (a.length < b.length);
}

/* Ties go by position, so that scores are always added in the same order. */
static int by_text_and_type(const void *first, const void *second) {
    const ht_span *a = *(const ht_span *const *)first;
    const ht_span *b = *(const ht_span *const *)second;
    int order = compare_text(a->seen, b->seen);
    if (order == 0) {
        order = strcmp(a->type, b->type);
    }
    if (order == 0) {
        order = (a > b) - (a < b);
    }
    return order;
}

/* The spans have one text, and are sorted by type. */
static record_name vote(ht_span *const *spans, size_t count) {
    record_name name = {.text = spans[0]->seen, .type = spans[0]->type, .group = spans[0]->group, .occurrences = count};
    float best = 0, of_type = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && spans[i]->type != spans[i - 1]->type) {
            of_type = 0;
        }
        of_type += spans[i]->score;
        name.total_score += spans[i]->score;
        if (of_type > best) {
            best = of_type;
            name.type = spans[i]->type;
        }
    }
    return name;
}

static bool agree_on_types(ht_spans *spans, record_names *names) {
    ht_span **sorted = malloc(spans->count * sizeof *sorted);
    if (!sorted || !ht_array_reserve(names, spans->count)) {
        free(sorted);
        return false;
    }
    for (size_t i = 0; i < spans->count; i++) {
        sorted[i] = &spans->items[i];
    }
    qsort(sorted, spans->count, sizeof *sorted, by_text_and_type);
    for (size_t first = 0, end = 0; first < spans->count; first = end) {
        while (end < spans->count && compare_text(sorted[end]->seen, sorted[first]->seen) == 0) {
            end++;
        }
        record_name name = vote(sorted + first, end - first);
        for (size_t i = first; i < end; i++) {
            sorted[i]->type = name.type;
        }
        if (name.text.length >= SHORTEST_BYTES && name.text.length <= LONGEST_BYTES) {
            names->items[names->count++] = name;
        }
    }
    free(sorted);
    return true;
}

/* The first name that does not sort before `text`, if it starts with `text`. Otherwise NULL. */
static record_name *first_with_prefix(const record_names *names, ht_string text) {
    size_t low = 0, high = names->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_text(names->items[middle].text, text) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == names->count) {
        return NULL;
    }
    record_name *name = &names->items[low];
    if (name->text.length < text.length || memcmp(name->text.data, text.data, text.length) != 0) {
        return NULL;
    }
    return name;
}

static bool is_word_character(uint32_t code) {
    ht_character_kind kind = ht_character_classify(code).kind;
    return kind == HT_CHARACTER_LETTER || kind == HT_CHARACTER_ACCENT || kind == HT_CHARACTER_DROPPED;
}

/* The end of the word at `at`. Any character that is no part of a word counts as one. */
static uint32_t word_end(ht_string text, size_t at) {
    bool in_word = is_word_character(ht_utf8_next(text.data, &at));
    size_t end = at;
    while (in_word && at < text.length && is_word_character(ht_utf8_next(text.data, &at))) {
        end = at;
    }
    return (uint32_t)end;
}

/* The longest name that is made of the words from `within.start` on, or NULL. */
static record_name *longest_name(const record_names *names, ht_string text, ht_range within) {
    record_name *longest = NULL;
    for (uint32_t end = within.start; end < within.end;) {
        end = word_end(text, end);
        ht_string words = {text.data + within.start, end - within.start};
        record_name *name = first_with_prefix(names, words);
        if (!name || end > within.end) {
            break;
        }
        if (name->text.length == words.length) {
            longest = name;
        }
    }
    return longest;
}

/* Goes forward through a record's text, its spans and its sentences together. */
typedef struct {
    const ht_document *document;
    record_names *names;
    ht_spans *spans;
    size_t found_count; /* The spans after these are the new ones. */
    size_t next_span;
    uint32_t sentence;
} name_search;

/* The text from `at` up to the next span. It is empty within a span. */
static ht_range unmarked_text(name_search *search, uint32_t field, ht_string text, uint32_t at) {
    for (; search->next_span < search->found_count; search->next_span++) {
        const ht_span *span = &search->spans->items[search->next_span];
        if (span->field > field) {
            break;
        }
        if (span->field == field && span->seen.data + span->seen.length > text.data + at) {
            uint32_t start = (uint32_t)(span->seen.data - text.data);
            return (ht_range){at, start > at ? start : at};
        }
    }
    return (ht_range){at, (uint32_t)text.length};
}

static bool is_within_one_sentence(name_search *search, ht_range bytes) {
    const ht_sentence *sentences = search->document->sentences.items;
    while (search->sentence + 1 < search->document->sentences.count && sentences[search->sentence].end <= bytes.start) {
        search->sentence++;
    }
    return sentences[search->sentence].start <= bytes.start && bytes.end <= sentences[search->sentence].end;
}

static bool add_missed_in_field(name_search *search, uint32_t field) {
    ht_string text = ht_document_readable(search->document, field);
    for (uint32_t at = 0; at < text.length;) {
        record_name *name = longest_name(search->names, text, unmarked_text(search, field, text, at));
        if (!name) {
            at = word_end(text, at);
            continue;
        }
        ht_range seen = {at, at + (uint32_t)name->text.length};
        ht_range bytes = ht_document_source(search->document, field, seen);
        at = seen.end;
        if (!is_within_one_sentence(search, bytes) || ht_plain_touches_url(search->document->plains[field], seen)) {
            continue;
        }
        name->occurrences++;
        ht_span span = {
            .bytes = bytes,
            .type = name->type,
            .group = name->group,
            .seen = {text.data + seen.start, name->text.length},
            .field = field,
            .sentence = search->sentence,
        };
        if (!ht_array_push(search->spans, span)) {
            return false;
        }
    }
    return true;
}

/* A name's mean is known only when the whole record has been searched. */
static void score_missed(const name_search *search, float least_mean) {
    ht_spans *spans = search->spans;
    size_t kept = search->found_count;
    for (size_t i = kept; i < spans->count; i++) {
        const record_name *name = first_with_prefix(search->names, spans->items[i].seen);
        spans->items[i].score = name->total_score / (float)name->occurrences;
        if (spans->items[i].score >= least_mean) {
            spans->items[kept++] = spans->items[i];
        }
    }
    spans->count = kept;
}

bool ht_agree_on_names(const ht_document *document, float least_mean, ht_spans *spans) {
    if (spans->count == 0) {
        return true;
    }
    record_names names = {0};
    name_search search = {.document = document, .names = &names, .spans = spans, .found_count = spans->count};
    bool done = agree_on_types(spans, &names);
    for (uint32_t field = 0; done && field < document->field_count; field++) {
        done = add_missed_in_field(&search, field);
    }
    if (done) {
        score_missed(&search, least_mean);
    }
    free(names.items);
    return done;
}
