/* BERT's tokenizer takes a symbol for a letter, so "Paris🎉" would be one unknown word. */
#ifndef HT_ENGINE_TEXT_SYMBOLS_H
#define HT_ENGINE_TEXT_SYMBOLS_H

#include "engine/text/rewrite.h"

/* Signs, arrows and emoji beyond ASCII, but not those that stand for a letter or a charge. */
bool ht_is_symbol(uint32_t code);

/* Gives `rewrite` a space on each side of a symbol that touches something. */
void ht_space_symbols(ht_rewrite *rewrite);

#endif
