#include "worker/tagging/model_settings.h"

#include <string.h>

#include "worker/base/engine_names.h"
#include "worker/base/sanitize.h"

#define FIELD(name) offsetof(model_settings, name)

static const option OPTIONS[] = {
    {"model.name", OPTION_STRING, FIELD(name), "genia-small", .min = 1,
     .help = "A shipped model, a folder, or a Hugging Face id. With `@HASH` after it, no other weights will do."},
    {"model.decoder", OPTION_CHOICE, FIELD(decoder), "auto", .choices = decoder_choices,
     .help = "Which of the model's decoders run. `auto` is the model's own choice."},
    {"model.device", OPTION_STRING, FIELD(device), "auto", .min = 1,
     .help = "`cpu`, `cuda`, or `cuda:N` for one GPU of several. `auto` takes a GPU if there is one."},
    {"model.precision", OPTION_CHOICE, FIELD(precision), "auto", .choices = precision_choices,
     .help = "The arithmetic of the encoder. `auto` is int8 on a CPU and fp16 on a GPU."},
    {"model.threads", OPTION_INTEGER, FIELD(threads), "0", .max = 256,
     .help = "Threads that run the model. 0 is as many as affinity and the cgroup's quota allow."},
    {"model.batch_pieces", OPTION_INTEGER, FIELD(batch_pieces), "0", .max = 262144,
     .help = "The most word pieces in one batch. 0 is what suits the device."},
    {"model.threshold", OPTION_REAL, FIELD(threshold), "0", .max = 1,
     .help =
         "The least score of an entity: lower finds more, higher errs less. 0 is the model's own. Any other value gives results another `@HASH`."},
    {"model.cache", OPTION_BYTES, FIELD(cache_bytes), "32MiB", .max = 0x1p36,
     .help =
         "Memory for what the model found in recent sentences, so that it need not run again on one that comes again. "
         "The results are the same. 0 turns it off."},
    {"model.time_algorithms", OPTION_BOOL, FIELD(time_algorithms), "false",
     .help = "On a GPU, times cuBLASLt's first few algorithms for each matrix product at start, and takes the fastest. "
             "The start takes longer, and the last digits of scores may differ from one start to the next."},
    {"model.module", OPTION_STRING, FIELD(module),
     .help = "The path of a back end's module to load in place of the CUDA one that was installed."},
    {0},
};

/* Refused here and not only by the engine, so that a slip costs no download. */
static bool check_device(void *settings, const configuration *config, failure *error) {
    (void)config;
    const char *device = ((const model_settings *)settings)->device;
    for (const char *const *known = OPTION_CHOICES("auto", "cpu", "cuda", "reference"); *known; known++) {
        if (strcmp(device, *known) == 0) {
            return true;
        }
    }
    const char *number = strncmp(device, "cuda:", strlen("cuda:")) == 0 ? device + strlen("cuda:") : "";
    if (*number && !number[strspn(number, "0123456789")]) {
        return true;
    }
    return fail_usage(error, "model.device: it takes auto, cpu, cuda or cuda:N; not \"%s\"",
                      sanitized_excerpt(device, strlen(device)).text);
}

const option_table model_options = {.options = OPTIONS, .size = sizeof(model_settings), .finish = check_device};
