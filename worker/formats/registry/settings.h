/* The registry.* keys. */
#ifndef WORKER_FORMATS_REGISTRY_SETTINGS_H
#define WORKER_FORMATS_REGISTRY_SETTINGS_H

#include "worker/config/option.h"

typedef enum { SUBJECT_TOPIC, SUBJECT_RECORD, SUBJECT_TOPIC_RECORD } subject_strategy;

typedef struct {
    char *url; /* "": there is no registry. */
    char *user, *password, *password_file;
    char *token, *token_file;
    char *ca_file, *certificate_file, *key_file;
    string_list headers; /* Each as "Name: value". */
    int max_unknown;
    subject_strategy subject;
    bool may_register;
} registry_settings;

extern const option_table registry_options;

#endif
