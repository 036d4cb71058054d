/* The log.* keys. */
#ifndef WORKER_CONFIG_LOGGING_H
#define WORKER_CONFIG_LOGGING_H

#include "worker/base/log.h"
#include "worker/config/option.h"

extern const option_table log_options;

/* Text lines carry the time only for a service. */
void logging_apply(const configuration *config, bool service, logger *log);

#endif
