/* Dictionaries from strings, and records whose mentions are written into them. */
#ifndef HT_TESTS_UNIT_LINK_HARNESS_H
#define HT_TESTS_UNIT_LINK_HARNESS_H

#include <headtail.h>

#include "tests/unit/test.h"

/* Of one file with these bytes. NULL, with `error` filled, if it is refused. */
ht_dictionary *open_bytes(const void *bytes, size_t length, ht_error *error);

/* Of several files, which end with NULL. */
ht_dictionary *dictionary_of(const char *const *files);

ht_linker *linker_of(const ht_dictionary *dictionary, const ht_dictionary *watch, const ht_model *model);

/* Links the mentions of "{LOC Paris} and {ORG Bank of {LOC England}}". */
ht_result *link_marked(const ht_linker *linker, const char *marked);

/* Compares the concepts, written as "name/type/count=id,id" with "; " between them, and frees the result. */
void assert_concepts(ht_result *result, const char *expected);

/* Compares each entity's ids, with "," between them, or else "-". A space parts the entities. */
void assert_ids(const ht_linker *linker, const char *marked, const char *expected);

#endif
