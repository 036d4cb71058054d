#ifndef WORKER_TAGGING_LANGUAGE_HINT_H
#define WORKER_TAGGING_LANGUAGE_HINT_H

#include "worker/base/log.h"

/* What one thread has seen of a feed's language. It starts as zero. */
typedef struct {
    size_t records;
    int evidence; /* Rises with each record in another language, and falls with each other record. */
} language_hint;

/* For a model that knows only English: says once that a tenth or more of the records seem to be in another language. */
void hint_at_language(language_hint *hint, logger *log, const ht_result *result);

#endif
