/* Back ends that are loaded at run time, so that one program serves machines with and without a GPU. */
#ifndef HT_ENGINE_DEVICE_MODULE_H
#define HT_ENGINE_DEVICE_MODULE_H

#include "engine/base/file.h"
#include "kernels/backend.h"

/* Looks beside the program and the library, and where an install puts it. */
bool ht_find_cuda_module(ht_path *path, ht_error *error);

/* Cheap, unlike loading the module and NVIDIA's libraries with it. */
bool ht_check_cuda_driver(ht_error *error);

/* A module stays loaded until the process ends. */
const ht_ops *ht_load_module(const char *path, ht_error *error);

#endif
