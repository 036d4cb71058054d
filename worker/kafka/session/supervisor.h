/*
 * Turns SIGTERM and SIGINT into a request to stop, and keeps deadlines. librdkafka can hang while brokers are down
 * and a device can hang for ever, so past a deadline this thread ends the process. That loses nothing: an offset is
 * committed only after its result is delivered.
 *
 * Every call but _new accepts NULL, and then does nothing.
 */
#ifndef WORKER_KAFKA_SESSION_SUPERVISOR_H
#define WORKER_KAFKA_SESSION_SUPERVISOR_H

#include "worker/base/log.h"
#include "worker/base/waker.h"

typedef struct supervisor supervisor;

/* Call it before any other thread is started. A signal sets a deadline `stop_seconds` away. */
supervisor *supervisor_new(double stop_seconds, logger *log, failure *error);
void supervisor_free(supervisor *boss);

/* While there is a bell, a signal rings it. While there is none, as at first, nothing is in flight and a signal
 * ends the process at once. */
void supervisor_watch(supervisor *boss, waker *bell);

/* The status with which the supervisor would end the process. */
void supervisor_expect(supervisor *boss, exit_status status);

/* When a stop was asked for, by clock_seconds; or 0. */
double supervisor_stop_time(supervisor *boss);

/* Sets a deadline besides a signal's, `stop_seconds` from now, or lifts it. */
void supervisor_limit(supervisor *boss, bool limited);

#endif
