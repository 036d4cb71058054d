/* From what a user calls a model to an open one: a folder, a shipped name or a hub id, perhaps with "@HASH". */
#ifndef WORKER_MODELS_CATALOG_H
#define WORKER_MODELS_CATALOG_H

#include "worker/base/log.h"
#include "worker/base/path.h"
#include "worker/config/option.h"
#include "worker/models/base_encoder.h"

/* Where the shipped models are, going by where the program is. */
file_path catalog_folder(void);

/* Their names, sorted. Free them with string_list_free. */
string_list catalog_names(void);

typedef enum {
    CATALOG_DESCRIBE, /* The base encoder is left alone. */
    CATALOG_RUN,      /* Whatever is missing is fetched. */
    CATALOG_REFRESH,  /* As that, and a hub model is brought up to date. */
} catalog_purpose;

typedef struct {
    ht_model *model; /* The caller's to free. */
    file_path folder;
    base_files base; /* Those that came from the cache; the others are "". */
} catalog_entry;

bool catalog_open(const char *name, catalog_purpose purpose, catalog_entry *out, logger *log, failure *error);

#endif
