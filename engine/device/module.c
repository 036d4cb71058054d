#include "engine/device/module.h"

#include "engine/base/error.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CUDA_MODULE "libheadtail-cuda.so"

static const char *const PLACES[] = {CUDA_MODULE, "headtail/" CUDA_MODULE, HT_MODULES_FROM_PROGRAM "/" CUDA_MODULE};

static bool find_beside(const char *file, ht_path *path) {
    ht_path folder;
    if (!realpath(file, folder.text)) {
        return false;
    }
    strrchr(folder.text, '/')[1] = '\0';
    for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++) {
        *path = ht_path_join(folder.text, PLACES[i]);
        if (access(path->text, F_OK) == 0) {
            return true;
        }
    }
    return false;
}

bool ht_find_cuda_module(ht_path *path, ht_error *error) {
    Dl_info library;
    bool shared = dladdr(PLACES, &library) && strstr(library.dli_fname, "libheadtail.so");
    if (!find_beside(shared ? library.dli_fname : "/proc/self/exe", path)) {
        return ht_fail(error, HT_ERROR_DEVICE,
                       "the CUDA module, " CUDA_MODULE ", is not installed (build it with -DHEADTAIL_CUDA=ON)");
    }
    return true;
}

bool ht_check_cuda_driver(ht_error *error) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NODELETE);
    if (!driver) {
        return ht_fail(error, HT_ERROR_DEVICE, "there is no NVIDIA driver (libcuda.so.1)");
    }
    dlclose(driver);
    return true;
}

const ht_ops *ht_load_module(const char *path, ht_error *error) {
    void *module = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    if (!module) {
        ht_set_error(error, HT_ERROR_DEVICE, "the module %s, or a library that it needs, does not load: %s", path,
                     dlerror());
        return NULL;
    }
    const ht_ops *(*entry)(void) = (const ht_ops *(*)(void))dlsym(module, HT_MODULE_ENTRY);
    const ht_ops *ops = entry ? entry() : NULL;
    dlclose(module);
    if (!ops || ops->abi != HT_BACKEND_ABI) {
        ht_set_error(error, HT_ERROR_DEVICE, "%s is not a module for this version of headtail", path);
        return NULL;
    }
    return ops;
}
