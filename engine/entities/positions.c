#include "engine/entities/positions.h"

/* Goes forward through a document, so that each byte is counted once. */
typedef struct {
    const ht_document *document;
    uint32_t field, byte, units;
} unit_counter;

static uint32_t count_units(const ht_document *document, uint32_t start, uint32_t end) {
    return (uint32_t)ht_utf8_count((ht_string){document->text.data + start, end - start}, document->record.offsets);
}

static ht_range measure(unit_counter *counter, uint32_t field, ht_range bytes) {
    if (field != counter->field) {
        *counter = (unit_counter){counter->document, field, ht_document_field_start(counter->document, field), 0};
    }
    counter->units += count_units(counter->document, counter->byte, bytes.start);
    counter->byte = bytes.start;
    return (ht_range){counter->units, counter->units + count_units(counter->document, bytes.start, bytes.end)};
}

/* The last token that starts at or before the byte. */
static int32_t token_at(const ht_document *document, uint32_t byte) {
    const ht_string *token = document->record.parts;
    for (size_t left = document->record.part_count; left > 1; left -= left / 2) {
        token += left / 2 * (token[left / 2].data <= document->text.data + byte); /* A branch would mispredict. */
    }
    return (int32_t)(token - document->record.parts);
}

void ht_set_entity_positions(const ht_document *document, const ht_spans *spans, ht_entity *entities) {
    unit_counter counter = {.document = document};
    bool tokens = document->record.tokens;
    for (size_t i = 0; i < spans->count; i++) {
        const ht_span *span = &spans->items[i];
        ht_range units = measure(&counter, span->field, span->bytes);
        uint32_t field_start = ht_document_field_start(document, span->field);
        entities[i] = (ht_entity){
            .type = span->type,
            .text = {document->text.data + span->bytes.start, span->bytes.end - span->bytes.start},
            .field = span->field,
            .start = units.start,
            .end = units.end,
            .byte_start = span->bytes.start - field_start,
            .byte_end = span->bytes.end - field_start,
            .token_start = tokens ? token_at(document, span->bytes.start) : -1,
            .token_end = tokens ? token_at(document, span->bytes.end - 1) + 1 : -1,
            .sentence = span->sentence,
            .score = span->score,
            .parent = span->parent,
            .depth = span->depth,
        };
    }
}

void ht_set_sentence_positions(ht_document *document) {
    unit_counter counter = {.document = document};
    for (size_t i = 0; i < document->sentences.count; i++) {
        ht_sentence *sentence = &document->sentences.items[i];
        ht_range units = measure(&counter, sentence->field, (ht_range){sentence->start, sentence->end});
        sentence->start = units.start;
        sentence->end = units.end;
    }
}
