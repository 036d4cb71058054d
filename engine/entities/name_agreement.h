/* The model reads one sentence at a time. This makes a record's sentences agree about each name in it. */
#ifndef HT_ENGINE_ENTITIES_NAME_AGREEMENT_H
#define HT_ENGINE_ENTITIES_NAME_AGREEMENT_H

#include "engine/batch/document.h"
#include "engine/entities/nesting.h"

/* Gives all spans with the same text the type that their scores add up to most. Then adds a span wherever that text
 * stands as whole words outside all spans, if the name's mean score reaches `least_mean`. A place where the model
 * missed the name counts 0 in that mean, which is also the score of the new spans.
 *
 * The spans come from ht_nest, and need it again afterwards. The document has been read to its end, and its sentences
 * are still in bytes. False: out of memory. */
bool ht_agree_on_names(const ht_document *document, float least_mean, ht_spans *spans);

#endif
