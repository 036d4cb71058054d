/* Reads HTML or XML as the text that a reader sees. */
#ifndef HT_ENGINE_TEXT_MARKUP_H
#define HT_ENGINE_TEXT_MARKUP_H

#include "engine/text/rewrite.h"

/* Gives `rewrite` its edits. Block tags become blank lines, which end sentences. The elements that `skip` names are
 * left out with their content. With `joins_lines`, a line break after a hyphen is kept for ht_clean. */
void ht_read_markup(ht_rewrite *rewrite, const char *const *skip, size_t skip_count, bool joins_lines);

#endif
