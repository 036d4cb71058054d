/*
 * The worker: records from the input topics, through the engine, to the output topic. A record passes these files:
 *
 *     consumer/fetch.c ─▶ session/dispatch.c ─▶ tagging/
 *         ─▶ session/delivery.c ─▶ producer/producer.c ─▶ session/commits.c
 *
 * session/session.c is the loop that calls them, and session/worker.c starts a new session when one has failed.
 */
#ifndef WORKER_KAFKA_SESSION_WORKER_H
#define WORKER_KAFKA_SESSION_WORKER_H

#include "worker/kafka/session/worker_options.h"

/* Refuses what can be refused before a model is loaded, which may take minutes. */
bool worker_check_settings(const kafka_settings *settings, const record_settings *records, schema_registry *registry,
                           failure *error);

/* Runs on the calling thread until it is stopped, drained or fails. It logs a session's failure itself, as soon as it
 * is known, and then leaves the message empty. */
bool worker_run(const worker_options *options, failure *error);

#endif
