/* How far a long job has come, on the logger's status line. */
#ifndef WORKER_DISPLAY_PROGRESS_H
#define WORKER_DISPLAY_PROGRESS_H

#include <stdint.h>

#include "worker/base/log.h"

typedef struct {
    logger *log;
    double started, shown;
} progress;

progress progress_start(logger *log);

/* Cheap to call often. `share` is how much of the job is done, or negative if that is unknown. */
void progress_show(progress *meter, uint64_t records, double share);
void progress_end(const progress *meter);

#endif
