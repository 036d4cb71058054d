/* Growable arrays: any struct with `items`, `count` and `capacity`. Zero is an empty one; free(items) ends it. */
#ifndef WORKER_BASE_ARRAY_H
#define WORKER_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* `items` is the address of the array's pointer. On failure the array is as it was. */
bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Room for `more` items after those that are there. False: out of memory. */
#define array_reserve(array, more)                   \
    ((array)->count + (more) <= (array)->capacity || \
     array_grow(&(array)->items, &(array)->capacity, (array)->count + (more), sizeof *(array)->items))

#define array_push(array, ...) (array_reserve(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

#endif
