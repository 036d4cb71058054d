#include "worker/kafka/client/outage.h"

#include <stdio.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"

static const double RECOVERY_SECONDS = 60;

void outage_note_failure(outage_tracker *outage, rd_kafka_resp_err_t code, const char *detail) {
    const bool fresh = outage->failed_at == 0 || outage->responses != outage->responses_before;
    if (fresh) {
        outage->failed_at = clock_seconds();
        outage->responses_before = outage->responses;
    }
    /* "All brokers are down" follows the error that says why. */
    if (fresh || code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        outage->code = code;
        snprintf(outage->detail, sizeof outage->detail, "%s", detail);
    }
}

void outage_describe(const outage_tracker *outage, const kafka_settings *settings, failure *out) {
    if (kafka_explain(settings, outage->code, NULL, outage->detail, out)) {
        return;
    }
    const char *hint = outage->responses ? " (kafka.brokers) any more"
                                         : ". Check kafka.brokers, and security.protocol in kafka.properties";
    fail(out, "cannot reach the brokers at %s%s (%s)", settings->brokers, hint,
         *outage->detail ? outage->detail : "no answer");
}

bool outage_check(outage_tracker *outage, const kafka_settings *settings, logger *log) {
    const double now = clock_seconds();
    const uint64_t fetch_responses = outage->fetch_responses;
    if (outage->responses != outage->responses_before) {
        outage->failed_at = 0;
    }
    const bool down = outage->failed_at > 0 && now - outage->failed_at > OUTAGE_SECONDS;
    if (down) {
        if (!outage->logged) {
            failure why;
            outage_describe(outage, settings, &why);
            log_warning(log, "%s. Waiting for them", why.message);
        }
        outage->logged = true;
        outage->fetch_responses_before = fetch_responses;
        outage->last_down_at = now;
    } else if (outage->logged &&
               (fetch_responses != outage->fetch_responses_before || now - outage->last_down_at > RECOVERY_SECONDS)) {
        log_info(log, "the brokers answer again");
        outage->logged = false;
    }
    return down;
}
