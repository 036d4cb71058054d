/* The names of elements, ions, simple salts, small molecules and common reagents, from their formulas or symbols.
 * Vocabularies list few formulas, and their capitals tell them from abbreviations: Pb is lead, and PB is not. */
#ifndef HT_ENGINE_LINK_RULES_FORMULAS_H
#define HT_ENGINE_LINK_RULES_FORMULAS_H

#include <headtail.h>

typedef struct {
    char text[64];
} ht_formula_name;

/* Gives "calcium" for Ca2+, and "sodium bicarbonate" for NaHCO3. False if the text is no formula that it knows. */
bool ht_name_formula(ht_string text, ht_formula_name *name);

#endif
