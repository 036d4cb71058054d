#include "engine/link/forms.h"

#include "engine/link/abbreviations.h"
#include "engine/link/names.h"
#include "engine/link/species.h"
#include "engine/text/scan.h"

#include <stdlib.h>

void ht_forms_destroy(ht_record_forms *record) {
    free(record->abbreviations.items);
    free(record->abbreviations_by_short_form.slots);
    free(record->abbreviations_by_end.slots);
    free(record->forms.items);
    free(record->entity_forms);
    free(record->candidates.items);
}

static ht_string slice(ht_string text, ht_range range) {
    return (ht_string){text.data + range.start, range.end - range.start};
}

/* Case counts, as "AS" and "as" are different words, but a plural does not. */
static uint64_t short_form_key(ht_string text) {
    if (text.length > 2 && text.data[text.length - 1] == 's' && ht_is_ascii_upper(text.data[text.length - 2])) {
        text.length--;
    }
    return ht_hash_string(text);
}

static ht_record_abbreviation *find_abbreviation(const ht_record_forms *record, ht_string text) {
    uint32_t number = ht_map_get(&record->abbreviations_by_short_form, short_form_key(text));
    return number == HT_NONE ? NULL : &record->abbreviations.items[number];
}

/* The first definition of a short form holds for the whole record. */
static bool add_abbreviation(ht_record_forms *record, uint32_t field, ht_definition found) {
    ht_string text = ht_document_readable(record->document, field);
    uint32_t *known = ht_map_at(&record->abbreviations_by_short_form, short_form_key(slice(text, found.short_form)));
    if (!known) {
        return false;
    }
    if (*known != HT_NONE) {
        return true;
    }
    uint32_t start = ht_document_field_start(record->document, field);
    ht_range source = ht_document_source(record->document, field, found.long_form);
    ht_record_abbreviation added = {.text = {slice(text, found.short_form), slice(text, found.long_form)},
                                    .field = field,
                                    .long_form = {source.start - start, source.end - start}};
    uint32_t *ending = ht_map_at(&record->abbreviations_by_end, ht_hash_pair(field, added.long_form.end));
    if (!ending || !ht_array_push(&record->abbreviations, added)) {
        return false;
    }
    *known = (uint32_t)record->abbreviations.count - 1;
    *ending = *known;
    return true;
}

/* The entity of a long form is the shortest that ends with it and holds it. */
static void find_long_form_entities(ht_record_forms *record) {
    for (size_t i = 0; i < record->abbreviations.count; i++) {
        record->abbreviations.items[i].type = NULL;
    }
    for (size_t i = 0; i < record->entity_count; i++) {
        const ht_entity *entity = &record->entities[i];
        uint32_t number = ht_map_get(&record->abbreviations_by_end, ht_hash_pair(entity->field, entity->byte_end));
        if (number == HT_NONE) {
            continue;
        }
        ht_record_abbreviation *abbreviation = &record->abbreviations.items[number];
        bool shorter = !abbreviation->type || entity->name.length < abbreviation->name.length;
        if (entity->byte_start <= abbreviation->long_form.start && shorter) {
            abbreviation->name = entity->name;
            abbreviation->type = entity->type;
        }
    }
}

bool ht_forms_find_abbreviations(ht_record_forms *record, bool *retyped) {
    bool ok = true;
    for (uint32_t field = 0; ok && field < record->document->field_count; field++) {
        size_t offset = 0;
        ht_definition found;
        while (ok && ht_next_definition(ht_document_readable(record->document, field), &offset, &found)) {
            ok = add_abbreviation(record, field, found);
        }
    }
    find_long_form_entities(record);
    *retyped = false;
    for (size_t i = 0; ok && i < record->entity_count; i++) {
        ht_entity *entity = &record->entities[i];
        const ht_record_abbreviation *abbreviation = find_abbreviation(record, entity->name);
        if (abbreviation && abbreviation->type && strcmp(abbreviation->type, entity->type) != 0) {
            entity->type = abbreviation->type;
            *retyped = true;
        }
    }
    return ok;
}

ht_string ht_forms_expand(const ht_record_forms *record, ht_string name, char *buffer, size_t capacity) {
    size_t length = 0;
    bool expanded = false;
    for (size_t start = 0, end = 0; start < name.length && record->abbreviations.count > 0; start = end + 1) {
        for (end = start; end < name.length && name.data[end] != ' ' && name.data[end] != '-';) {
            end++;
        }
        ht_string word = {name.data + start, end - start};
        const ht_record_abbreviation *abbreviation = find_abbreviation(record, word);
        if (abbreviation) {
            word = abbreviation->text.long_form;
            expanded = true;
        }
        if (length + word.length + 1 > capacity) {
            return (ht_string){0};
        }
        memcpy(buffer + length, word.data, word.length);
        length += word.length;
        buffer[length++] = ' ';
    }
    return (ht_string){buffer, expanded ? length - 1 : 0};
}

/* A gene's protein and its DNA are one thing, as they are to a dictionary. */
static uint64_t type_key(const char *type, ht_family family) {
    return family == HT_FAMILY_OTHER ? ht_hash_string(ht_string_of(type)) : family;
}

/* What ends "CD4+" and "Disney+" is part of the name. */
static uint64_t sign_key(ht_string name) {
    char last = name.length > 0 ? name.data[name.length - 1] : ' ';
    return last == '+' || last == '-' || last == '#' ? (uint64_t)last : 0;
}

/* `following` is the form of the place that stands after the entity, with a comma between. */
static bool add_mention(ht_record_forms *record, size_t number, uint32_t following, ht_map *forms) {
    const ht_entity *entity = &record->entities[number];
    ht_form form = {.name = entity->name,
                    .type = entity->type,
                    .qualifier = following,
                    .full_name = HT_NONE,
                    .apposition = HT_NONE};
    form.family = ht_family_of(form.type);
    const ht_record_abbreviation *abbreviation = find_abbreviation(record, entity->name);
    if (abbreviation) {
        form.name = abbreviation->type ? abbreviation->name : abbreviation->text.long_form;
        form.short_form = entity->name;
    }
    form.taxon = form.family == HT_FAMILY_GENE ? ht_species_of_mention(record->document, entity) : 0;
    ht_name name;
    uint64_t spelling = ht_hash_string(form.name),
             kind = ht_hash_pair(type_key(form.type, form.family), sign_key(form.name));
    form.base = spelling;
    /* In a variant, every sign counts. */
    if (form.family != HT_FAMILY_VARIANT && ht_name_read(form.name, &name)) {
        spelling = ht_name_key(&name);
        form.base = ht_name_singular_key(&name, ht_name_core(&name, form.family), form.family);
    }
    form.base = ht_hash_pair(form.base, kind);
    uint32_t *known = ht_map_at(forms, ht_hash_pair(ht_hash_pair(spelling, kind), ht_hash_pair(following, form.taxon)));
    if (!known) {
        return false;
    }
    if (*known == HT_NONE) {
        if (!ht_array_push(&record->forms, form)) {
            return false;
        }
        *known = (uint32_t)record->forms.count - 1;
    }
    ht_form *shared = &record->forms.items[*known];
    shared->name = form.name;
    shared->type = form.type;
    if (abbreviation) {
        shared->short_form = entity->name;
        if (abbreviation->text.long_form.length < form.name.length) {
            shared->long_form = abbreviation->text.long_form;
        }
    }
    record->entity_forms[number] = *known;
    return true;
}

/* The entity of the same family that follows this one, with only `between` between them; or HT_NONE. Entities come in
 * order, so it is one of the next few. */
static uint32_t find_follower(const ht_record_forms *record, size_t number, char between) {
    enum { LOOK_AHEAD = 6 };
    const ht_entity *entity = &record->entities[number];
    ht_string field = record->document->fields[entity->field];
    uint32_t at = entity->byte_end;
    at += at < field.length && field.data[at] == ' ';
    if (at + 1 >= field.length || field.data[at] != between) {
        return HT_NONE;
    }
    at += field.data[at + 1] == ' ' ? 2 : 1;
    for (size_t i = number + 1; i < record->entity_count && i <= number + LOOK_AHEAD; i++) {
        const ht_entity *next = &record->entities[i];
        if (next->field == entity->field && next->byte_start == at &&
            ht_family_of(next->type) == ht_family_of(entity->type)) {
            return (uint32_t)i;
        }
    }
    return HT_NONE;
}

static uint32_t find_qualifier(const ht_record_forms *record, size_t number) {
    uint32_t follower = find_follower(record, number, ',');
    if (follower == HT_NONE || ht_family_of(record->entities[number].type) != HT_FAMILY_PLACE) {
        return HT_NONE;
    }
    return record->entity_forms[follower];
}

/* Only a name that fills its brackets alone is another name of what stands before. Places and people are followed by
 * other things in brackets: their countries, their parties. */
static void find_apposition(ht_record_forms *record, size_t number) {
    ht_form *form = &record->forms.items[record->entity_forms[number]];
    uint32_t follower = find_follower(record, number, '(');
    if (follower == HT_NONE || form->family == HT_FAMILY_OTHER || ht_family_has_proper_names(form->family)) {
        return;
    }
    const ht_entity *inner = &record->entities[follower];
    ht_string field = record->document->fields[inner->field];
    uint32_t end = inner->byte_end + (inner->byte_end < field.length && field.data[inner->byte_end] == ' ');
    if (end < field.length && field.data[end] == ')') {
        form->apposition = record->entity_forms[follower];
        record->forms.items[form->apposition].apposition = record->entity_forms[number];
        /* In "phlorizin (P)" the letter is no element. */
        if (inner->name.length == 1 && form->apposition != record->entity_forms[number]) {
            record->forms.items[form->apposition].full_name = record->entity_forms[number];
            record->forms.items[form->apposition].prefers_full_name = true;
        }
    }
}

bool ht_forms_group(ht_record_forms *record) {
    record->entity_forms = calloc(record->entity_count + 1, sizeof *record->entity_forms);
    if (!record->entity_forms) {
        return false;
    }
    find_long_form_entities(record);
    /* Backwards, so that a qualifier has its form before the place that it qualifies. */
    ht_map forms = {0};
    bool ok = true;
    for (size_t i = record->entity_count; ok && i-- > 0;) {
        ok = add_mention(record, i, find_qualifier(record, i), &forms);
    }
    free(forms.slots);
    for (size_t i = 0; ok && i < record->entity_count; i++) {
        find_apposition(record, i);
    }
    return ok;
}
