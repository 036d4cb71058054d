#ifndef WORKER_TAGGING_MARKUP_HINT_H
#define WORKER_TAGGING_MARKUP_HINT_H

#include "worker/base/log.h"

/* Says once that input.markup is off while records seem to hold markup. Any thread may call it, for every record. */
void hint_at_markup(logger *log, const ht_record *record);

#endif
