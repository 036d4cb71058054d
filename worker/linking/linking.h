/* The linker that the link.* keys ask for, whose watch list can be replaced while threads use it. */
#ifndef WORKER_LINKING_LINKING_H
#define WORKER_LINKING_LINKING_H

#include "worker/base/log.h"
#include "worker/metrics/metrics.h"
#include "worker/records/settings.h"

typedef struct record_linker record_linker;

/* Gives NULL if the settings ask for no concepts. What it is given must outlive it. From now on the watch list is read
 * again whenever one of its files changes. */
bool linker_start(record_linker **out, const record_settings *settings, const ht_model *model, logger *log,
                  failure *error);
void linker_stop(record_linker *linker);

/* Warns of the entries' types that the model lacks, now and after each reload. */
void linker_check_types(record_linker *linker);

/* Keeps the watch list's metrics up to date from now on. They must outlive the linker. */
void linker_report_to(record_linker *linker, metrics *all);

/* Reads the watch list again, if there is one. If the new one is broken, it logs that and keeps the old one. Its
 * argument is a record_linker, so that it can be a callback. */
void linker_reload(void *context);

/* The linker that is current, which stays so until linker_release. Keep it briefly. */
const ht_linker *linker_acquire(record_linker *linker);
void linker_release(record_linker *linker);

/* ht_link with the current linker. */
bool linker_link(record_linker *linker, ht_result *result, ht_error *error);

/* Whether a dictionary or the watch list has the id. */
bool linker_has_id(record_linker *linker, const char *id);

/* Of a linked result. */
const ht_concept *linked_concept_of(const ht_result *result, size_t entity);
bool linked_result_is_watched(const ht_result *result);

#endif
