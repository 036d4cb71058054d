/* All the settings. Each source overwrites what came before, so read them in this order: the file, the
 * environment, the flags. Then finish. */
#ifndef WORKER_CONFIG_CONFIG_H
#define WORKER_CONFIG_CONFIG_H

#include "worker/base/log.h"
#include "worker/config/option.h"

/* Every key at its default. `tables` ends with NULL, and must outlive the configuration. */
configuration *config_new(const option_table *const *tables, failure *error);
void config_free(configuration *config);

bool config_load_file(configuration *config, const char *path, failure *error);

/* Reads the HEADTAIL_* entries of `environment`. */
bool config_load_environment(configuration *config, char *const *environment, failure *error);

/* Separate from loading them, so that the warnings come in the form that the log is set to. */
void config_warn_of_unknown_variables(const configuration *config, char *const *environment, logger *log);

/* An unknown key is refused, with the nearest one that is known. */
const option *config_find(const configuration *config, const char *key, failure *error);
bool config_set(configuration *config, const char *key, const char *text, failure *error);

/* Takes `items` over, even if it fails. */
bool config_set_list(configuration *config, const char *key, string_list items, failure *error);

bool config_finish(configuration *config, failure *error);

/* The rows of all the tables, in order; NULL past the last. */
const option *config_option_at(const configuration *config, size_t index);

#endif
