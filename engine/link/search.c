#include "engine/link/search.h"

#include "engine/link/names.h"
#include "engine/link/near_spellings.h"
#include "engine/link/variants.h"

#include <stdio.h>

#define SAME_SPELLING_BONUS 0.5F
#define AGREEMENT_BONUS 4.0F

/* Words around a name that do not change what it stands for. */
static const struct {
    const char *before, *after;
} EXTRA_WORDS[HT_FAMILY_ORGANIZATION + 1] = {
    [HT_FAMILY_GENE] = {" human hu hum h v mouse murine rat recombinant wild type wt mutant anti soluble phospho ",
                        " gene genes protein proteins mrna mrnas cdna rna transcript transcripts promoter locus "
                        "allele alleles product enhancer subunit molecule antigen isoform isoforms "},
    [HT_FAMILY_CHEMICAL] = {" l d dl r s rs ",
                            " hydrochloride hcl sulfate sulphate sodium acetate citrate maleate mesylate "
                            "tartrate succinate bromide salt salts "},
    [HT_FAMILY_CELL_LINE] = {" human ", " cell cells line lines "},
    [HT_FAMILY_PLACE] = {" ", " city province state "},
};

static bool is_spelt(const char *name, ht_string text) {
    return strlen(name) == text.length && memcmp(name, text.data, text.length) == 0;
}

static bool is_code(const char *name) {
    return strlen(name) <= 4 && !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")];
}

static void match_in(ht_search *search, const ht_index *index, ht_key_kind kind, uint64_t key, ht_string text,
                     const char *method) {
    ht_key_search names = ht_index_search(index, kind, key);
    uint32_t number;
    while (ht_key_search_next(&names, &number)) {
        ht_index_name name = ht_index_name_at(index, number);
        const char *spelling = ht_index_string(index, name.text);
        bool same = is_spelt(spelling, text);
        /* GeoNames lists airport codes among a town's other names. */
        if (same || search->family != HT_FAMILY_PLACE || name.rank != HT_RANK_WEAK || !is_code(spelling)) {
            ht_search_add(search, index, number, method, same ? SAME_SPELLING_BONUS : 0);
        }
    }
}

static void match_key(ht_search *search, ht_key_kind kind, uint64_t key, ht_string text, const char *method) {
    for (size_t i = 0; i < search->dictionary->count; i++) {
        match_in(search, &search->dictionary->indexes[i], kind, key, text, method);
    }
    if (search->aliases) {
        match_in(search, search->aliases, kind, key, text, "learnt alias");
    }
}

/* `method` may be NULL if the text is the name itself. */
static bool match(ht_search *search, ht_string text, const char *method) {
    ht_name name;
    if (!ht_name_read(text, &name)) {
        return false;
    }
    match_key(search, HT_KEY_EXACT, ht_name_key(&name), text, method ? method : "same name");
    if (!ht_search_has_found(search) && !ht_family_has_proper_names(search->family)) {
        match_key(search, HT_KEY_LOOSE, ht_name_loose_key(&name), text, method ? method : "same words");
    }
    return ht_search_has_found(search);
}

static bool match_without_extra_words(ht_search *search, const ht_name *name) {
    const char *before = EXTRA_WORDS[search->family].before, *after = EXTRA_WORDS[search->family].after;
    ht_range core = ht_name_core(name, search->family);
    for (;;) {
        bool shorter = core.end - core.start < name->count;
        if (shorter && match(search, ht_name_slice(name, core.start, core.end), "part of the name")) {
            return true;
        }
        if (!before || core.end - core.start == 1) {
            return false;
        }
        if (ht_word_in(name->words[core.end - 1].folded, after)) {
            core.end--;
        } else if (ht_word_in(name->words[core.start].folded, before)) {
            core.start++;
        } else {
            return false;
        }
    }
}

/* "tumor necrosis factor (TNF) alpha" */
static bool match_without_brackets(ht_search *search, ht_string text) {
    const char *open = memmem(text.data, text.length, " (", 2), *end = text.data + text.length;
    const char *close = open ? memchr(open, ')', (size_t)(end - open)) : NULL;
    char rest[2 * HT_NAME_MAX_BYTES];
    if (!close || text.length >= sizeof rest) {
        return false;
    }
    char *out = mempcpy(mempcpy(rest, text.data, (size_t)(open - text.data)), close + 1, (size_t)(end - close - 1));
    return match(search, (ht_string){rest, (size_t)(out - rest)}, "part of the name");
}

/* Symbols have a Latin letter for a Greek one and a digit for a Roman numeral: PPARgamma is PPARG. */
static bool match_as_symbol(ht_search *search, const ht_name *name) {
    static const char *const GREEK[] = {"alpha", "beta", "gamma", "delta", "epsilon", "kappa", "zeta"};
    char symbol[HT_NAME_MAX_BYTES + HT_NAME_MAX_WORDS], *out = symbol;
    for (size_t i = 0; i < name->count; i++) {
        ht_string word = name->words[i].folded;
        if (i > 0 && ht_roman_value(word)) {
            word = ht_string_of(ht_roman_value(word));
        }
        for (size_t j = 0; j < sizeof GREEK / sizeof *GREEK; j++) {
            size_t length = strlen(GREEK[j]);
            if (word.length >= length && memcmp(word.data + word.length - length, GREEK[j], length) == 0) {
                word.length -= length - 1;
            }
        }
        out = mempcpy(out, word.data, word.length);
        *out++ = ' ';
    }
    return match(search, (ht_string){symbol, (size_t)(out - symbol)}, "as a symbol");
}

static bool match_gene(ht_search *search, const ht_name *name) {
    ht_string text = name->text;
    if (match_as_symbol(search, name)) {
        return true;
    }
    /* hTERT is human, pAKT phosphorylated, and Sec23p a protein. */
    if (text.length > 3 && strchr("hmrp", text.data[0]) && text.data[1] >= 'A' && text.data[1] <= 'Z' &&
        match(search, (ht_string){text.data + 1, text.length - 1}, "part of the name")) {
        return true;
    }
    if (name->count > 2 && name->words[name->count - 2].digits && text.data[text.length - 1] == 'p') {
        return match(search, (ht_string){text.data, text.length - 1}, "part of the name");
    }
    return false;
}

static bool match_forms(ht_search *search, ht_string text) {
    ht_name name;
    if (!ht_name_read(text, &name)) {
        return false;
    }
    if (match(search, text, NULL) || match_without_extra_words(search, &name) || match_without_brackets(search, text)) {
        return true;
    }
    if (search->family == HT_FAMILY_GENE) {
        return match_gene(search, &name);
    }
    ht_variant_id normal;
    if (search->family == HT_FAMILY_VARIANT && ht_variant_normalize(text, &normal)) {
        ht_search_add_id(search, ht_string_of(normal.text), "", "normal form", 0);
        return match(search, ht_string_of(normal.text), "normal form");
    }
    return false;
}

/* The last words of a description are the name: "the chromatin-associated protein DEK". */
static bool match_last_words(ht_search *search, const ht_name *name) {
    for (size_t first = 1; first < name->count; first++) {
        ht_string rest = ht_name_slice(name, first, name->count);
        bool symbol = rest.length > 2 && rest.data[0] >= 'A' && rest.data[0] <= 'Z';
        if (rest.data[-1] == ' ' && (symbol || first + 3 <= name->count) && match_forms(search, rest)) {
            return true;
        }
    }
    return false;
}

/* A gene that was long the only one of its name is listed with a 1 or an A, which texts leave out. */
static bool match_first_of_name(ht_search *search, ht_string text) {
    static const char *const ENDINGS[] = {" protein", " 1", " A"};
    char longer[HT_NAME_MAX_BYTES];
    for (size_t i = 0; text.length + sizeof " protein" < sizeof longer && i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        char *end = stpcpy(mempcpy(longer, text.data, text.length), ENDINGS[i]);
        if (match(search, (ht_string){longer, (size_t)(end - longer)}, "part of the entry's name")) {
            return true;
        }
    }
    return false;
}

/* Whether a list's next item starts at this word, which is then no "and". */
static bool starts_item(const ht_name *name, size_t word) {
    const ht_name_word *before = &name->words[word - 1];
    ht_string gap = {name->text.data + before->source.end, name->words[word].source.start - before->source.end};
    if (ht_word_in(name->words[word].folded, " and or ")) {
        return false;
    }
    return ht_word_in(before->folded, " and or ") || memchr(gap.data, '/', gap.length) ||
           memmem(gap.data, gap.length, ", ", 2);
}

/* An item of fewer words than the first takes the place of that one's last words: "BRCA1/2", "TGF-beta1 and -beta2". */
static void match_item(ht_search *search, const ht_name *name, size_t first_end, ht_range item) {
    ht_search part = *search;
    part.first = search->found->count;
    part.part = item.start;
    ht_string text = ht_name_slice(name, item.start, item.end);
    size_t count = item.end - item.start;
    char whole[2 * HT_NAME_MAX_BYTES];
    if (count < first_end && name->text.length < sizeof whole) {
        ht_string stem = ht_name_slice(name, 0, first_end - count);
        int length =
            snprintf(whole, sizeof whole, "%.*s %.*s", (int)stem.length, stem.data, (int)text.length, text.data);
        match_forms(&part, (ht_string){whole, (size_t)length});
    }
    if (!ht_search_has_found(&part) && text.length > 2) {
        match_forms(&part, text);
    }
    search->out_of_memory |= part.out_of_memory;
}

static bool match_list(ht_search *search, const ht_name *name) {
    size_t first_end = 0;
    for (uint32_t start = 0, next = 1; next <= name->count; next++) {
        if (next < name->count && !starts_item(name, next)) {
            continue;
        }
        uint32_t end = next - (next - start > 1 && ht_word_in(name->words[next - 1].folded, " and or "));
        if (start == 0) {
            first_end = end;
        }
        if (end - start < name->count) {
            match_item(search, name, first_end, (ht_range){start, end});
        }
        /* If the first is no gene, the slash or "and" is part of one name. */
        if (!ht_search_has_found(search)) {
            return false;
        }
        start = next;
    }
    return true;
}

static void match_gene_freely(ht_search *search, ht_string text) {
    ht_name name;
    if (ht_name_read(text, &name) && !match_list(search, &name) && !match_first_of_name(search, text)) {
        match_last_words(search, &name);
    }
}

/* Of the long form's candidates, those that the short form names too are likelier. */
static void favour_agreement(ht_search *search, ht_string short_form) {
    ht_search second = *search;
    second.first = search->found->count;
    match_forms(&second, short_form);
    ht_link_candidate *found = search->found->items;
    for (size_t i = search->first; i < second.first; i++) {
        for (size_t j = second.first; j < search->found->count; j++) {
            if (strcmp(found[i].id, found[j].id) == 0) {
                found[i].score += AGREEMENT_BONUS;
            }
        }
    }
    search->found->count = second.first;
    search->out_of_memory |= second.out_of_memory;
}

void ht_search_run(ht_search *search, const ht_query *query) {
    if (match_forms(search, query->name)) {
        if (query->short_form.length > 0) {
            favour_agreement(search, query->short_form);
        }
        return;
    }
    if (match_forms(search, query->expanded)) {
        return;
    }
    if (query->near_spellings) {
        ht_search_near_spellings(search, query->expanded.length > 0 ? query->expanded : query->name);
    }
    /* The record says what the short form means, and a dictionary may mean something else by it. That is unlikely only
     * for a gene's symbol, a long short form, or a name that the user has asked for. */
    bool trusted = search->family == HT_FAMILY_GENE || query->short_form.length > 3 || !query->near_spellings;
    if (!ht_search_has_found(search) && trusted) {
        match_forms(search, query->short_form);
    }
    if (!ht_search_has_found(search) && search->family == HT_FAMILY_GENE && query->near_spellings) {
        match_gene_freely(search, query->name);
    }
}
