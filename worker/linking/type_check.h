/* Warnings about the types that entries have and the model has not. */
#ifndef WORKER_LINKING_TYPE_CHECK_H
#define WORKER_LINKING_TYPE_CHECK_H

#include <headtail.h>

#include "worker/base/log.h"

/* Entries of such a type link nothing. */
void check_dictionary_types(const ht_dictionary *dictionary, const ht_model *model, logger *log);

/* A watch list may bring types of its own, so only those that look misspelt are warned of. */
void check_watch_list_types(const ht_dictionary *watch_list, const ht_model *model, logger *log);

#endif
