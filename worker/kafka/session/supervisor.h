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

typedef struct stop_supervisor stop_supervisor;

/* Call it before any other thread is started. A signal sets a deadline `stop_seconds` away. */
stop_supervisor *supervisor_new(double stop_seconds, logger *log, failure *error);
void supervisor_free(stop_supervisor *supervisor);

/* While there is a waker, a signal wakes it. While there is none, as at first, nothing is in flight and a signal
 * ends the process at once. */
void supervisor_set_waker(stop_supervisor *supervisor, thread_waker *waker);

/* SIGHUP is logged, and never ends the process. It calls `callback`, which may be NULL, on a thread that does nothing
 * else, so it may take long. This call waits for a callback that is running: clear it before its context goes. */
void supervisor_on_hangup(stop_supervisor *supervisor, void (*callback)(void *context), void *context);

/* The status with which the supervisor would end the process. */
void supervisor_expect(stop_supervisor *supervisor, exit_status status);

/* When a stop was asked for, by clock_seconds; or 0. */
double supervisor_stop_time(stop_supervisor *supervisor);

/* Sets a deadline besides a signal's, `stop_seconds` from now, or lifts it. */
void supervisor_limit(stop_supervisor *supervisor, bool limited);

#endif
