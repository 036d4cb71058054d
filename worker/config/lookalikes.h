/* Characters that word processors and web pages put in place of a quote, a space or a hyphen. */
#ifndef WORKER_CONFIG_LOOKALIKES_H
#define WORKER_CONFIG_LOOKALIKES_H

#include "worker/base/failure.h"

/* Whether the text starts with such a character. */
bool is_lookalike(const char *text);

/* Says what the text starts with, and what to type instead. Returns false. */
bool lookalike_refuse(const char *text, failure *error);

/* The first curly quote within a string token that stands where a value would end, or NULL. */
const char *lookalike_closing_quote(const char *token, size_t length);

#endif
