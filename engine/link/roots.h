/* The names of diseases as bags of roots, so that "nephrotoxicity" meets "toxicity to the kidney". Index files hold
 * keys that are made of these, so a change needs a new HT_INDEX_VERSION. */
#ifndef HT_ENGINE_LINK_ROOTS_H
#define HT_ENGINE_LINK_ROOTS_H

#include "engine/link/names.h"

#define HT_ROOT_OF_DISEASE "diseas"

typedef enum {
    HT_ROOT_SPECIFIC,
    HT_ROOT_GENERIC,   /* It says only that something is a disease: "injury". */
    HT_ROOT_MODIFIER,  /* "severe", "bilateral" */
    HT_ROOT_ESSENTIAL, /* Without it, the name means another disease: "non-Hodgkin". */
} ht_root_kind;

typedef struct {
    ht_string text;
    ht_string stem; /* Of the word that it comes from. */
    ht_root_kind kind;
} ht_root;

/* They point into the stems that they were made of. */
typedef struct {
    ht_root items[HT_NAME_MAX_WORDS];
    size_t count;
} ht_roots;

/* In the name of anything but a disease, each stem is its own root, and essential. */
void ht_roots_of(const ht_stems *stems, ht_family family, ht_roots *roots);

#endif
