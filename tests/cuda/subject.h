/* The test programs run on whichever module their first argument names: the real one, or an emulated one. */
#ifndef HT_TESTS_CUDA_SUBJECT_H
#define HT_TESTS_CUDA_SUBJECT_H

#include "kernels/backend.h"

#include <dlfcn.h>
#include <stdio.h>

/* NULL if the module has no such symbol. */
static inline void *module_symbol(const char *path, const char *name) {
    void *module = dlopen(path, RTLD_NOW);
    if (!module) {
        fprintf(stderr, "error: %s\n", dlerror());
        return NULL;
    }
    return dlsym(module, name);
}

static inline const ht_ops *module_ops(const char *path) {
    const ht_ops *(*entry)(void) = (const ht_ops *(*)(void))module_symbol(path, HT_MODULE_ENTRY);
    return entry ? entry() : NULL;
}

#endif
