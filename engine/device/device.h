/* Picks the device that the options ask for, and loads the model on it. */
#ifndef HT_ENGINE_DEVICE_DEVICE_H
#define HT_ENGINE_DEVICE_DEVICE_H

#include "engine/network/network.h"

typedef struct {
    ht_network *network; /* The caller's to free. */
    bool gpu;
    int cores;
    ht_precision precision;
    char reason[600];
} ht_device;

bool ht_device_open(ht_device *device, const ht_plan *plan, const ht_engine_config *config, ht_error *error);

#endif
