/* Whether the brokers can be reached, judged by failed connections and by the responses that follow them. */
#ifndef WORKER_KAFKA_CLIENT_OUTAGE_H
#define WORKER_KAFKA_CLIENT_OUTAGE_H

#include <librdkafka/rdkafka.h>
#include <stdatomic.h>

#include "worker/base/log.h"
#include "worker/kafka/client/settings.h"

/* A connection that is back within this time was no outage. */
enum { OUTAGE_SECONDS = 2 };

/* Zero is its first state. */
typedef struct {
    /* From any broker. librdkafka's threads count them. */
    _Atomic uint64_t responses, fetch_responses;

    /* The latest connection that failed. */
    rd_kafka_resp_err_t code;
    char detail[512];
    double failed_at; /* 0: a broker has answered since. */
    uint64_t responses_before;

    /* An outage is logged as over only when fetching works again, or no connection has failed for a long time. */
    bool logged;
    uint64_t fetch_responses_before;
    double last_down_at;
} outage_tracker;

void outage_note_failure(outage_tracker *outage, rd_kafka_resp_err_t code, const char *detail);
void outage_describe(const outage_tracker *outage, const kafka_settings *settings, failure *out);

/* Whether there is an outage now. It logs each one once, and its end. */
bool outage_check(outage_tracker *outage, const kafka_settings *settings, logger *log);

#endif
