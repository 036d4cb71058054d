#ifndef HT_TESTS_UNIT_ENGINE_LAYOUTS_H
#define HT_TESTS_UNIT_ENGINE_LAYOUTS_H

#include <stddef.h>

typedef struct {
    const char *name; /* NULL ends a list. */
    size_t offset_or_value, size;
} layout;

extern const layout RELEASED_LAYOUTS[], TODAYS_LAYOUTS[];

#endif
