#include "engine/device/device.h"

#include "engine/base/error.h"
#include "engine/device/cores.h"
#include "engine/device/module.h"
#include "engine/device/self_check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 1024,
    MAX_GPUS = 1024,
    MAX_BATCH_PIECES = 1 << 18,
    FIRST_SMALLER_BATCH = 1 << 13,
    CPU_CANDIDATES = 1 << 20, /* Untouched, and so free, until a record is traced. */
};

static const ht_numbers NUMBERS[] = {
    [HT_PRECISION_AUTO] = HT_NUMBERS_BEST, [HT_PRECISION_FP32] = HT_NUMBERS_FP32, [HT_PRECISION_BF16] = HT_NUMBERS_BF16,
    [HT_PRECISION_FP16] = HT_NUMBERS_FP16, [HT_PRECISION_INT8] = HT_NUMBERS_INT8,
};

static bool open_cpu(ht_device *device, const ht_plan *plan, const ht_ops *ops, ht_backend_options options,
                     ht_error *error) {
    const char *isa = getenv("HT_CPU_ISA");
    options.isa = isa && *isa ? isa : NULL;
    options.min_candidates = ht_plan_most_candidates(plan, (size_t)plan->model->info.max_pieces, CPU_CANDIDATES);
    device->network = ht_network_new(plan, ops, options, error);
    /* A CPU is never absent: all that it refuses is a precision or an instruction set. */
    if (!device->network && error->status == HT_ERROR_DEVICE) {
        error->status = HT_ERROR_USAGE;
    }
    return device->network != NULL;
}

/* Tries smaller and smaller batches while the device is out of memory. */
static ht_network *load_to_fit(const ht_plan *plan, const ht_ops *ops, ht_backend_options options, ht_error *error) {
    for (;;) {
        ht_network *network = ht_network_new(plan, ops, options, error);
        bool smallest = options.batch_pieces > 0 && options.batch_pieces <= plan->model->info.max_pieces;
        if (network || error->status != HT_ERROR_MEMORY || smallest) {
            return network;
        }
        options.batch_pieces = options.batch_pieces ? options.batch_pieces / 2 : FIRST_SMALLER_BATCH;
    }
}

static bool open_gpu(ht_device *device, const ht_plan *plan, const char *module, ht_backend_options options,
                     bool optional, ht_error *error) {
    ht_path path;
    if (!module) {
        if (!ht_find_cuda_module(&path, error)) {
            return false;
        }
        if (optional && !ht_check_cuda_driver(error)) {
            return false;
        }
        module = path.text;
    }
    const ht_ops *ops = ht_load_module(module, error);
    if (!ops) {
        return false;
    }
    options.min_candidates = ht_plan_most_candidates(plan, HT_SELF_CHECK_WORDS, INT_MAX);
    ht_network *network = load_to_fit(plan, ops, options, error);
    if (!network) {
        return false;
    }
    if (!ht_self_check(plan, network, options.threads, error)) {
        ht_network_free(network);
        return false;
    }
    device->network = network;
    device->gpu = true;
    return true;
}

static bool parse_gpu(const char *name, int *index) {
    if (strcmp(name, "cuda") == 0) {
        return true;
    }
    if (strncmp(name, "cuda:", 5) != 0 || name[5] < '0' || name[5] > '9') {
        return false;
    }
    char *end = NULL;
    long number = strtol(name + 5, &end, 10);
    *index = (int)number;
    return *end == '\0' && number < MAX_GPUS;
}

static bool open_named(ht_device *device, const ht_plan *plan, const ht_engine_options *asked,
                       ht_backend_options options, ht_error *error) {
    const char *name = asked->device && *asked->device ? asked->device : "auto";
    const char *module = asked->module && *asked->module ? asked->module : NULL;
    snprintf(device->reason, sizeof device->reason, "it was asked for");
    if (strcmp(name, "cpu") == 0) {
        const ht_ops *ops = ht_cpu_ops();
        if (module) {
            ops = ht_load_module(module, error);
        }
        if (!ops) {
            return false;
        }
        return open_cpu(device, plan, ops, options, error);
    }
    if (strcmp(name, "reference") == 0) {
        return open_cpu(device, plan, ht_reference_ops(), options, error);
    }
    if (strcmp(name, "auto") != 0) {
        if (!parse_gpu(name, &options.device)) {
            return ht_fail(error, HT_ERROR_USAGE, "the device must be auto, cpu, cuda or cuda:N, not \"%s\"", name);
        }
        return open_gpu(device, plan, module, options, false, error);
    }
    if (open_gpu(device, plan, module, options, true, error)) {
        snprintf(device->reason, sizeof device->reason, "a GPU is there, and it agrees with the CPU");
        return true;
    }
    snprintf(device->reason, sizeof device->reason, "%s", error->message);
    if (error->status == HT_ERROR_MODEL) {
        return false;
    }
    return open_cpu(device, plan, ht_cpu_ops(), options, error);
}

bool ht_device_open(ht_device *device, const ht_plan *plan, const ht_engine_config *config, ht_error *error) {
    const ht_engine_options *options = &config->options;
    if (options->threads < 0 || options->threads > MAX_THREADS) {
        return ht_fail(error, HT_ERROR_USAGE, "the number of threads must be from 0 to %d", MAX_THREADS);
    }
    if (options->batch_pieces < 0 || options->batch_pieces > MAX_BATCH_PIECES) {
        return ht_fail(error, HT_ERROR_USAGE, "the pieces in a batch must be from 0 to %d", MAX_BATCH_PIECES);
    }
    if ((unsigned)options->precision > HT_PRECISION_INT8) {
        return ht_fail(error, HT_ERROR_USAGE, "there is no precision %d", (int)options->precision);
    }
    *device = (ht_device){.cores = options->threads ? options->threads : ht_usable_cores()};
    ht_backend_options backend = {
        .numbers = NUMBERS[options->precision],
        .threads = device->cores,
        .batch_pieces = options->batch_pieces,
        .time_algorithms = config->time_algorithms,
    };
    if (!open_named(device, plan, options, backend, error)) {
        return false;
    }
    while (device->precision < HT_PRECISION_INT8 &&
           NUMBERS[device->precision] != ht_network_describe(device->network)->numbers) {
        device->precision++;
    }
    return true;
}

static const char *describe_cuda(void) {
    ht_path path;
    if (!ht_find_cuda_module(&path, NULL)) {
        return "not installed";
    }
    if (!ht_check_cuda_driver(NULL)) {
        return "installed, but there is no driver";
    }
    return "installed";
}

void ht_describe_backends(char *text, size_t capacity) {
    char sets[128] = "";
    for (size_t i = 0, length = 0; ht_cpu_isa((int)i) && length < sizeof sets; i++) {
        length += snprintf(sets + length, sizeof sets - length, "%s%s", i ? ", " : "", ht_cpu_isa((int)i));
    }
    snprintf(text, capacity, "cpu (%s); cuda (%s)", sets, describe_cuda());
}
