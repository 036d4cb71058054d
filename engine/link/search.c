#include "engine/link/search.h"

#include "engine/link/names.h"
#include "engine/link/near_spellings.h"
#include "engine/link/rules/formulas.h"
#include "engine/link/rules/rules.h"
#include "engine/link/variants.h"

#define SAME_SPELLING_BONUS 0.5F
#define AGREEMENT_BONUS 4.0F

/* Words around a name that do not change what it stands for. */
static const struct {
    const char *before, *after;
} EXTRA_WORDS[HT_FAMILY_COUNT] = {
    [HT_FAMILY_GENE] = {" human hu hum h v mouse murine rat recombinant wild type wt mutant anti soluble phospho ",
                        " gene genes protein proteins mrna mrnas cdna rna transcript transcripts promoter locus "
                        "allele alleles product enhancer subunit molecule antigen isoform isoforms "},
    [HT_FAMILY_CHEMICAL] =
        {" l d dl r s rs anhydrous ",
         " hydrochloride dihydrochloride hydrobromide hcl sulfate sulphate sodium disodium acetate citrate "
         "maleate mesylate fumarate besylate tartrate succinate bromide salt salts hydrate "
         "monohydrate dihydrate trihydrate ion ions "},
    [HT_FAMILY_CELL_LINE] = {" human ", " cell cells line lines "},
    [HT_FAMILY_PLACE] = {" ", " city province state "},
};

static bool looks_like_airport_code(const char *name) {
    return strlen(name) <= 4 && !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")];
}

static void match_in(ht_search *search, const ht_index *index, ht_key_kind kind, uint64_t key, ht_string text,
                     const char *method) {
    ht_key_search names = ht_index_search(index, kind, key);
    uint32_t number;
    while (ht_key_search_next(&names, &number)) {
        ht_index_name name = ht_index_name_at(index, number);
        const char *spelling = ht_index_string(index, name.text);
        bool same = ht_string_is(text, spelling);
        /* GeoNames lists airport codes among a town's other names. */
        if (same || search->family != HT_FAMILY_PLACE || name.rank != HT_RANK_WEAK ||
            !looks_like_airport_code(spelling)) {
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

bool ht_search_name(ht_search *search, ht_string text, const char *method) {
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
        if (shorter && ht_search_name(search, ht_name_slice(name, core.start, core.end), "part of the name")) {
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
    return ht_search_name(search, (ht_string){rest, (size_t)(out - rest)}, "part of the name");
}

bool ht_search_spellings(ht_search *search, ht_string text) {
    ht_name name;
    if (!ht_name_read(text, &name)) {
        return false;
    }
    ht_formula_name spelt;
    if (search->family == HT_FAMILY_CHEMICAL && ht_name_formula(text, &spelt) &&
        ht_search_name(search, ht_string_of(spelt.text), "formula")) {
        return true;
    }
    if (ht_search_name(search, text, NULL) || match_without_extra_words(search, &name) ||
        match_without_brackets(search, text)) {
        return true;
    }
    if (search->family == HT_FAMILY_GENE) {
        return ht_match_gene(search, &name);
    }
    if (search->family == HT_FAMILY_CHEMICAL) {
        return ht_match_chemical(search, &name);
    }
    if (search->family == HT_FAMILY_PLACE) {
        return ht_match_place(search, &name);
    }
    ht_variant_id normal;
    if (search->family == HT_FAMILY_VARIANT && ht_variant_normalize(text, &normal)) {
        ht_search_add_id(search, ht_string_of(normal.text), "", "normal form", 0);
        return ht_search_name(search, ht_string_of(normal.text), "normal form");
    }
    return false;
}

/* Of the long form's candidates, those that the short form names too are likelier. */
static void favour_agreement(ht_search *search, ht_string short_form) {
    ht_search second = *search;
    second.first = search->found->count;
    ht_search_spellings(&second, short_form);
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
    if (ht_search_spellings(search, query->name) || ht_search_spellings(search, query->long_form)) {
        if (query->short_form.length > 0) {
            favour_agreement(search, query->short_form);
        }
        return;
    }
    if (ht_search_spellings(search, query->expanded)) {
        return;
    }
    ht_name name;
    bool gene = search->family == HT_FAMILY_GENE;
    bool fuzzy = query->near_spellings && ht_name_read(query->name, &name);
    if (fuzzy && (search->family == HT_FAMILY_DISEASE || search->family == HT_FAMILY_CHEMICAL) &&
        ht_match_list(search, &name)) {
        return;
    }
    if (fuzzy) {
        ht_search_near_spellings(search, query->expanded.length > 0 ? query->expanded : query->name);
    }
    /* The record says what the short form means, and a dictionary may mean something else by it. That is unlikely only
     * for a gene's symbol, a long short form, or a name that the user has asked for. */
    bool trusted = gene || query->short_form.length > 3 || !query->near_spellings;
    if (!ht_search_has_found(search) && trusted) {
        ht_search_spellings(search, query->short_form);
    }
    if (ht_search_has_found(search) || !gene || !fuzzy) {
        return;
    }
    if (!ht_match_list(search, &name)) {
        ht_match_gene_in_part(search, &name);
    }
}
