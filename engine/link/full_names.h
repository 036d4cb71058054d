/* Coreference within a record: a surname, initials or a short form that is never defined, and its full name. */
#ifndef HT_ENGINE_LINK_FULL_NAMES_H
#define HT_ENGINE_LINK_FULL_NAMES_H

#include "engine/link/forms.h"

/* Sets the forms' `full_name`, after ht_forms_group. False: out of memory. */
bool ht_find_full_names(ht_record_forms *record);

#endif
