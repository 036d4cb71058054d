#ifndef HT_ENGINE_BASE_ERROR_H
#define HT_ENGINE_BASE_ERROR_H

#include <headtail.h>

/* Fills `error`, which may be NULL. Control characters and stray bytes, which a damaged file can bring, become '?'. */
__attribute__((format(printf, 3, 4))) void ht_set_error(ht_error *error, ht_status status, const char *format, ...);

#define ht_set_no_memory(error) ht_set_error(error, HT_ERROR_MEMORY, "out of memory")

/* The same as expressions that are false, for `return ht_fail(...)`. */
#define ht_fail(...) (ht_set_error(__VA_ARGS__), false)
#define ht_fail_memory(error) (ht_set_no_memory(error), false)

#endif
