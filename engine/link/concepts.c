#include "engine/link/concepts.h"

#include "engine/link/variants.h"

#include <stdlib.h>

/* Strings are known by their offsets until the block is made. */
typedef struct {
    size_t start, length;
} stored_string;

typedef struct {
    size_t first_id, id_count;
    stored_string name, type;
    bool named_by_entry, watched;
    uint32_t count;
} draft_concept;

typedef struct {
    ht_record_forms *record;
    const ht_dictionary *watched;
    ht_map linked_by_base; /* A form with ids, for each base. */
    ht_map concepts_by_key, types_by_address;
    HT_ARRAY(draft_concept) concepts;
    HT_ARRAY(stored_string) ids, abbreviations;
    HT_ARRAY(char) text;
    uint32_t *form_concepts;
    bool failed;
} draft;

static stored_string store(draft *out, ht_string text) {
    if (!ht_array_reserve(&out->text, text.length + 1)) {
        out->failed = true;
        return (stored_string){0};
    }
    stored_string copy = {out->text.count, ht_utf8_squeeze(text, out->text.items + out->text.count)};
    out->text.count += copy.length;
    out->text.items[out->text.count++] = '\0';
    return copy;
}

static stored_string store_type(draft *out, const char *type) {
    uint32_t *known = ht_map_at(&out->types_by_address, (uintptr_t)type);
    if (!known) {
        out->failed = true;
        return (stored_string){0};
    }
    if (*known == HT_NONE) {
        *known = (uint32_t)store(out, ht_string_of(type)).start;
    }
    return (stored_string){.start = *known};
}

/* A form's candidates from the dictionary are followed by those from the watch list. */
static ht_range all_candidates(const ht_form *form) {
    return (ht_range){form->candidates.start, form->watched.end};
}

static bool is_linked(const ht_record_forms *record, const ht_form *form) {
    ht_range range = all_candidates(form);
    for (size_t i = range.start; i < range.end; i++) {
        if (record->candidates.items[i].chosen) {
            return true;
        }
    }
    return false;
}

/* The form whose ids and base count for this one. A surname means the full name beside it, whatever a dictionary says
 * of the surname alone. */
static const ht_form *representative(const draft *out, const ht_form *form) {
    enum { MAX_STEPS = 4 };
    const ht_form *forms = out->record->forms.items;
    const ht_form *own = form;
    for (int step = 0; step < MAX_STEPS && form->full_name != HT_NONE; step++) {
        if (!form->prefers_full_name && is_linked(out->record, form)) {
            break;
        }
        form = &forms[form->full_name];
    }
    if (is_linked(out->record, form)) {
        return form;
    }
    uint32_t linked = ht_map_get(&out->linked_by_base, form->base);
    if (linked == HT_NONE && form->apposition != HT_NONE && is_linked(out->record, &forms[form->apposition])) {
        linked = form->apposition;
    }
    /* A town that its region has ruled out does not take the id of another mention. */
    bool refused = own->qualifier != HT_NONE && own->candidates.end > own->candidates.start;
    return linked == HT_NONE || refused ? form : &forms[linked];
}

static void add_id(draft *out, draft_concept *concept, const char *id) {
    for (size_t i = concept->first_id; i < out->ids.count; i++) {
        if (strcmp(out->text.items + out->ids.items[i].start, id) == 0) {
            return;
        }
    }
    stored_string copy = store(out, ht_string_of(id));
    if (out->failed || !ht_array_push(&out->ids, copy)) {
        out->failed = true;
        return;
    }
    concept->id_count++;
    concept->watched |= out->watched && ht_dictionary_has_id(out->watched, id);
}

/* The same for the same ids in any order. 0 if none is chosen. */
static uint64_t ids_key(const ht_record_forms *record, ht_range candidates) {
    uint64_t key = 0;
    for (size_t i = candidates.start; i < candidates.end; i++) {
        if (record->candidates.items[i].chosen) {
            key += ht_hash_string(ht_string_of(record->candidates.items[i].id));
        }
    }
    return key;
}

/* Forms with the same ids from the dictionary are one concept, whichever of them the watch list knows. */
static uint64_t concept_key(const ht_record_forms *record, const ht_form *form) {
    uint64_t key = ids_key(record, form->candidates);
    if (key == 0) {
        key = ids_key(record, form->watched);
    }
    return key ? key : form->base;
}

/* Makes the concept's ids the last of the list, so that more can be added. */
static void reopen_ids(draft *out, draft_concept *concept) {
    size_t first = out->ids.count;
    if (!ht_array_reserve(&out->ids, concept->id_count)) {
        out->failed = true;
        return;
    }
    for (size_t i = 0; i < concept->id_count; i++) {
        out->ids.items[out->ids.count++] = out->ids.items[concept->first_id + i];
    }
    concept->first_id = first;
}

static void add_ids(draft *out, draft_concept *concept, const ht_form *form) {
    ht_range range = all_candidates(form);
    for (size_t i = range.start; i < range.end; i++) {
        const ht_link_candidate *candidate = &out->record->candidates.items[i];
        if (!candidate->chosen) {
            continue;
        }
        add_id(out, concept, candidate->id);
        const char *name =
            ht_index_string(candidate->index, ht_index_entry_at(candidate->index, candidate->entry).name);
        if (!concept->named_by_entry && name[0]) {
            concept->name = store(out, ht_string_of(name));
            concept->named_by_entry = true;
        }
    }
}

static uint32_t concept_of(draft *out, const ht_form *form) {
    const ht_form *linked = representative(out, form);
    ht_variant_id variant;
    bool normal = form->family == HT_FAMILY_VARIANT && ht_variant_normalize(form->name, &variant);
    uint64_t key = normal ? ht_hash_string(ht_string_of(variant.text)) : concept_key(out->record, linked);
    uint32_t *known = ht_map_at(&out->concepts_by_key, key);
    if (!known || !ht_array_reserve(&out->concepts, 1)) {
        out->failed = true;
        return 0;
    }
    if (*known == HT_NONE) {
        *known = (uint32_t)out->concepts.count++;
        out->concepts.items[*known] = (draft_concept){.type = store_type(out, form->type)};
    }
    draft_concept *concept = &out->concepts.items[*known];
    reopen_ids(out, concept);
    if (normal) {
        add_id(out, concept, variant.text);
    }
    add_ids(out, concept, linked);
    if (!concept->named_by_entry && form->name.length > concept->name.length) {
        concept->name = store(out, form->name);
    }
    return *known;
}

static void draft_all(draft *out, const ht_map *borrowed_types) {
    const ht_record_forms *record = out->record;
    for (uint32_t i = 0; i < record->forms.count; i++) {
        out->form_concepts[i] = HT_NONE;
        if (is_linked(record, &record->forms.items[i])) {
            uint32_t *linked = ht_map_at(&out->linked_by_base, record->forms.items[i].base);
            if (!linked) {
                out->failed = true;
                return;
            }
            *linked = i;
        }
    }
    for (size_t i = 0; i < record->entity_count && !out->failed; i++) {
        uint32_t form = record->entity_forms[i];
        if (out->form_concepts[form] == HT_NONE) {
            out->form_concepts[form] = concept_of(out, &record->forms.items[form]);
        }
        if (ht_map_has(borrowed_types, (uintptr_t)record->entities[i].type)) {
            store_type(out, record->entities[i].type);
        }
        if (!out->failed) {
            out->concepts.items[out->form_concepts[form]].count++;
        }
    }
    for (size_t i = 0; i < record->abbreviations.count; i++) {
        const ht_abbreviation *text = &record->abbreviations.items[i].text;
        out->failed |= !ht_array_push(&out->abbreviations, store(out, text->short_form));
        out->failed |= !ht_array_push(&out->abbreviations, store(out, text->long_form));
    }
}

static ht_string resolve(const char *text, stored_string string) {
    return (ht_string){text + string.start, string.length};
}

static ht_links *make_block(const draft *in, const ht_map *borrowed_types) {
    ht_record_forms *record = in->record;
    size_t abbreviation_count = record->abbreviations.count;
    ht_links *links =
        malloc(sizeof *links + in->concepts.count * sizeof(ht_concept) + abbreviation_count * sizeof(ht_abbreviation) +
               in->ids.count * sizeof(char *) + record->entity_count * sizeof(uint32_t) + in->text.count);
    if (!links) {
        return NULL;
    }
    ht_concept *concepts = (ht_concept *)(links + 1);
    ht_abbreviation *abbreviations = (ht_abbreviation *)(concepts + in->concepts.count);
    const char **ids = (const char **)(abbreviations + abbreviation_count);
    uint32_t *entity_concepts = (uint32_t *)(ids + in->ids.count);
    char *text = (char *)(entity_concepts + record->entity_count);
    *links = (ht_links){concepts, abbreviations, entity_concepts, in->concepts.count, abbreviation_count};
    if (in->text.count > 0) {
        memcpy(text, in->text.items, in->text.count);
    }
    for (size_t i = 0; i < in->ids.count; i++) {
        ids[i] = text + in->ids.items[i].start;
    }
    for (size_t i = 0; i < in->concepts.count; i++) {
        const draft_concept *concept = &in->concepts.items[i];
        concepts[i] = (ht_concept){.ids = ids + concept->first_id,
                                   .id_count = concept->id_count,
                                   .name = resolve(text, concept->name),
                                   .type = text + concept->type.start,
                                   .count = concept->count,
                                   .watched = concept->watched};
    }
    for (size_t i = 0; i < abbreviation_count; i++) {
        const stored_string *pair = &in->abbreviations.items[2 * i];
        abbreviations[i] = (ht_abbreviation){resolve(text, pair[0]), resolve(text, pair[1])};
    }
    for (size_t i = 0; i < record->entity_count; i++) {
        ht_entity *entity = &record->entities[i];
        entity_concepts[i] = in->form_concepts[record->entity_forms[i]];
        if (ht_map_has(borrowed_types, (uintptr_t)entity->type)) {
            entity->type = text + ht_map_get(&in->types_by_address, (uintptr_t)entity->type);
        }
    }
    return links;
}

ht_links *ht_make_concepts(ht_record_forms *record, const ht_dictionary *watched, const ht_map *borrowed_types) {
    draft out = {.record = record, .watched = watched};
    out.form_concepts = calloc(record->forms.count + 1, sizeof *out.form_concepts);
    if (!out.form_concepts) {
        return NULL;
    }
    draft_all(&out, borrowed_types);
    ht_links *links = out.failed ? NULL : make_block(&out, borrowed_types);
    free(out.linked_by_base.slots);
    free(out.concepts_by_key.slots);
    free(out.types_by_address.slots);
    free(out.concepts.items);
    free(out.ids.items);
    free(out.abbreviations.items);
    free(out.text.items);
    free(out.form_concepts);
    return links;
}
