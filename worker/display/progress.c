#include "worker/display/progress.h"

#include <stdio.h>

#include "worker/base/clock.h"
#include "worker/display/prose.h"

static const double SECONDS_BETWEEN = 0.2;

progress progress_start(logger *log) {
    const double now = clock_seconds();
    return (progress){.log = log, .started = now, .shown = now};
}

void progress_show(progress *meter, uint64_t records, double share) {
    const double now = logger_shows_status(meter->log) ? clock_seconds() : 0, spent = now - meter->started;
    if (now - meter->shown < SECONDS_BETWEEN) {
        return;
    }
    meter->shown = now;
    char estimate[80] = "";
    if (share > 0 && share < 1) {
        snprintf(estimate, sizeof estimate, "; %.0f%% done, %s left", 100 * share,
                 prose_time(1 + spent * (1 - share) / share).text);
    }
    log_status(meter->log, "%s record%s, %s a second%s", prose_number((double)records).text,
               prose_plural((double)records), prose_number((double)records / spent).text, estimate);
}

void progress_end(const progress *meter) {
    log_status(meter->log, "%s", "");
}
