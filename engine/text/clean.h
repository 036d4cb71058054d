/* Undoes what typesetting, old encodings and treebanks leave in a text, so that it reads as a person would type it. */
#ifndef HT_ENGINE_TEXT_CLEAN_H
#define HT_ENGINE_TEXT_CLEAN_H

#include "engine/text/rewrite.h"

/* Gives `rewrite` its edits. With `joins_lines`, a word that a hyphen breaks over two lines becomes one. */
void ht_clean(ht_rewrite *rewrite, bool joins_lines);

#endif
