/* One option's value: read from text, checked against its row, and described. */
#ifndef WORKER_CONFIG_VALUE_H
#define WORKER_CONFIG_VALUE_H

#include "worker/base/buffer.h"
#include "worker/config/option.h"

/* Replaces what `field` holds. A refusal says what the option takes, but does not name it. */
bool value_parse(const option *row, void *field, const char *text, failure *error);

/* Takes `items` over, even if it fails. */
bool value_set_list(const option *row, string_list *field, string_list items, failure *error);

/* Whether value_parse expands ${...} in each item, so that a flag or a variable can point at a secret in a file. */
bool value_expands_items(const option *row);

void value_free(const option *row, void *field);

/* What the option takes: "a whole number from 0 to 256". */
void value_describe(const option *row, buffer *out);

bool string_list_add(string_list *list, const char *text, size_t length);
void string_list_free(string_list *list);

#endif
