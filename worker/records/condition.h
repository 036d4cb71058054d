/* One entry of input.where: `PATH=VALUE` or `PATH!=VALUE`, where `en|de` is either value and `null` also matches a
 * field that is not there. Across an array, `=` holds if any item matches, and `!=` if none does. */
#ifndef WORKER_RECORDS_CONDITION_H
#define WORKER_RECORDS_CONDITION_H

#include "worker/formats/value_tree.h"

typedef struct record_condition record_condition;

record_condition *condition_new(const char *text, failure *error);
void condition_free(record_condition *condition);

bool condition_holds(const record_condition *condition, const value_node *root, buffer *scratch);

#endif
