/* The public structs that start with their size, so that a caller may be older or newer than the library.
 * Such a struct must have no padding at its end, or a field that is added there would not change its size. */
#ifndef HT_ENGINE_BASE_SIZED_H
#define HT_ENGINE_BASE_SIZED_H

#include <headtail.h>

/* Copies the caller's struct, which may be NULL, to ours. Fields that it lacks become 0. It is an error if its size is
 * not set, or if it sets a field that ours lacks. `name` is the struct's, for the message. */
bool ht_sized_read(void *ours, size_t our_size, const void *theirs, const char *name, ht_error *error);

/* Copies ours to the caller's struct, whose size stays. Fields that ours lacks become 0. */
void ht_sized_write(void *theirs, const void *ours, size_t our_size);

#endif
