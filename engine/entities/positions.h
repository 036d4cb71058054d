/* From bytes of a document to what its sender counts in: characters of a field, and tokens. */
#ifndef HT_ENGINE_ENTITIES_POSITIONS_H
#define HT_ENGINE_ENTITIES_POSITIONS_H

#include "engine/batch/document.h"
#include "engine/entities/nesting.h"

/* `spans` are nested, and `entities` has room for them all. Names are left to the caller. */
void ht_set_entity_positions(const ht_document *document, const ht_spans *spans, ht_entity *entities);

/* Converts the document's own list, once. */
void ht_set_sentence_positions(ht_document *document);

#endif
