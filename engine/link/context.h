/* Choosing each form's ids in the light of the record's other mentions: Paris beside Texas. */
#ifndef HT_ENGINE_LINK_CONTEXT_H
#define HT_ENGINE_LINK_CONTEXT_H

#include "engine/link/forms.h"

/* Marks the chosen among the candidates of all forms. False: out of memory. */
bool ht_choose_in_context(ht_record_forms *record);

#endif
