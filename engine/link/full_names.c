#include "engine/link/full_names.h"

#include "engine/link/abbreviations.h"
#include "engine/link/names.h"
#include "engine/text/scan.h"

#include <stdlib.h>

/* In the map from short names to forms: several forms have this key. */
#define AMBIGUOUS (HT_NONE - 1)

static bool add_short_name(ht_record_forms *record, ht_map *short_names, uint64_t key, uint32_t number) {
    uint32_t *known = ht_map_at(short_names, key);
    if (!known) {
        return false;
    }
    const ht_form *forms = record->forms.items;
    if (*known == HT_NONE) {
        *known = number;
    } else if (*known != AMBIGUOUS && forms[*known].base != forms[number].base) {
        *known = AMBIGUOUS;
    }
    return true;
}

/* Notes the keys by which a name of several words may be cut short: its last words, or its initials. */
static bool add_short_names(ht_record_forms *record, ht_map *short_names, uint32_t number) {
    const ht_form *form = &record->forms.items[number];
    ht_name name;
    if (!ht_family_has_proper_names(form->family) || !ht_name_read(form->name, &name)) {
        return true;
    }
    ht_range core = ht_name_core(&name, form->family);
    uint64_t kind = ht_hash_pair(form->family, 0), initials = HT_HASH_START;
    size_t capitals = 0;
    for (uint32_t i = core.start; i < core.end; i++) {
        const char *first = name.text.data + name.words[i].source.start;
        if (form->family == HT_FAMILY_PERSON && i > core.start && first[-1] == ' ') {
            uint64_t surname = ht_name_singular_key(&name, (ht_range){i, core.end}, form->family);
            if (!add_short_name(record, short_names, ht_hash_pair(surname, kind), number)) {
                return false;
            }
        }
        if (ht_is_ascii_upper(*first) && name.words[i].folded.length > 1) {
            initials = ht_hash_bytes(initials, name.words[i].folded.data, 1);
            capitals++;
        }
    }
    if (form->family == HT_FAMILY_PERSON || capitals < 2) {
        return true;
    }
    return add_short_name(record, short_names, ht_hash_pair(initials, kind), number);
}

static bool is_initials(ht_string name) {
    for (size_t i = 0; i < name.length; i++) {
        if (!ht_is_ascii_upper(name.data[i]) && name.data[i] != '.') {
            return false;
        }
    }
    return true;
}

static bool resolve_surnames_and_initials(ht_record_forms *record) {
    ht_map short_names = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < record->forms.count; i++) {
        ok = add_short_names(record, &short_names, i);
    }
    for (size_t i = 0; ok && i < record->forms.count; i++) {
        ht_form *form = &record->forms.items[i];
        uint32_t number = ht_map_get(&short_names, form->base);
        if (number < AMBIGUOUS && (form->family == HT_FAMILY_PERSON || is_initials(form->name))) {
            form->full_name = number;
            form->prefers_full_name = form->family == HT_FAMILY_PERSON;
        }
    }
    free(short_names.slots);
    return ok;
}

/* A text may use a short form that it never defines, beside the name that it stands for. Only the nearest forms are
 * tried, so that the time does not grow with the square of their number. */
static void find_unstated_long_form(ht_record_forms *record, size_t number) {
    enum { MAX_DISTANCE = 32 };
    ht_form *forms = record->forms.items, *form = &forms[number];
    if (form->short_form.length > 0 || !ht_family_has_short_forms(form->family) || !ht_is_short_form(form->name)) {
        return;
    }
    ht_fit best = HT_FIT_NONE;
    bool tie = false;
    for (size_t i = number > MAX_DISTANCE ? number - MAX_DISTANCE : 0;
         i < record->forms.count && i <= number + MAX_DISTANCE; i++) {
        ht_fit fit = forms[i].family == form->family ? ht_short_form_fit(form->name, forms[i].name) : HT_FIT_NONE;
        if (fit > best) {
            best = fit;
            tie = false;
            form->full_name = (uint32_t)i;
        } else if (fit == best && fit != HT_FIT_NONE) {
            tie |= forms[i].base != forms[form->full_name].base;
        }
    }
    if (tie) {
        form->full_name = HT_NONE;
    }
    form->prefers_full_name = best == HT_FIT_INITIALS && form->family != HT_FAMILY_GENE;
}

bool ht_find_full_names(ht_record_forms *record) {
    for (size_t i = 0; i < record->forms.count; i++) {
        find_unstated_long_form(record, i);
    }
    return resolve_surnames_and_initials(record);
}
