/* Notices when the model or the Kafka thread is stuck. Any thread may ask. Every call but _new accepts NULL. */
#ifndef WORKER_METRICS_WATCHDOG_H
#define WORKER_METRICS_WATCHDOG_H

#include <headtail.h>

typedef struct stall_watchdog stall_watchdog;

/* NULL: out of memory. */
stall_watchdog *watchdog_new(int stall_seconds);
void watchdog_free(stall_watchdog *watchdog);

/* The Kafka thread calls this at least once a second, unless it has paused the watchdog. It returns for how many times
 * `stall_seconds` the engine has had work and finished nothing. */
double watchdog_heartbeat(stall_watchdog *watchdog, ht_engine *engine);

/* No heartbeat is due until the next one, because the Kafka thread is about to block. */
void watchdog_pause(stall_watchdog *watchdog);

/* NULL if all is well; otherwise what is stuck. */
const char *watchdog_problem(stall_watchdog *watchdog);

#endif
