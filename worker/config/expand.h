/* Values that come from elsewhere, so that a configuration need hold no secret. */
#ifndef WORKER_CONFIG_EXPAND_H
#define WORKER_CONFIG_EXPAND_H

#include "worker/base/buffer.h"

/* Appends the text with ${NAME}, ${NAME:-DEFAULT} and ${file:PATH} replaced. "$${" stands for "${". */
bool expand(const char *text, buffer *out, failure *error);

#endif
