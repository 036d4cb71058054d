#include "engine/base/sized.h"

#include "engine/base/error.h"

#include <string.h>

bool ht_sized_read(void *ours, size_t our_size, const void *theirs, const char *name, ht_error *error) {
    memset(ours, 0, our_size);
    if (!theirs) {
        return true;
    }
    size_t their_size = *(const size_t *)theirs;
    if (their_size < sizeof(size_t) || their_size % sizeof(size_t) != 0) {
        return ht_fail(error, HT_ERROR_USAGE, "the size of an %s must be set to sizeof(%s)", name, name);
    }
    for (size_t i = our_size; i < their_size; i++) {
        if (((const char *)theirs)[i] != 0) {
            return ht_fail(error, HT_ERROR_USAGE, "the %s sets a field that needs a newer libheadtail", name);
        }
    }
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return true;
}

void ht_sized_write(void *theirs, const void *ours, size_t our_size) {
    size_t their_size = *(const size_t *)theirs;
    if (their_size < sizeof(size_t)) {
        return;
    }
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
    *(size_t *)theirs = their_size;
}
