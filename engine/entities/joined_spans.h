/* HTLinker scores a tail by the head, the tail and their distance, never by the words between. So it may link the head
 * of one name to the tail of the next: "[[Acme] sued [Globex]]". */
#ifndef HT_ENGINE_ENTITIES_JOINED_SPANS_H
#define HT_ENGINE_ENTITIES_JOINED_SPANS_H

#include "engine/entities/nesting.h"

/* Among the spans from `first` on, drops each that has `drop_if_joined` and starts with one span of its own type and
 * ends with another, with more than a space between those two. The order changes. False: out of memory. */
bool ht_drop_joined_spans(ht_spans *spans, size_t first);

#endif
