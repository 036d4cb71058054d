#include "worker/kafka/client/outage.h"

#include <stdio.h>

#include "worker/base/clock.h"
#include "worker/kafka/client/kafka_errors.h"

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
    const char *advice = outage->responses ? " (kafka.brokers) any more"
                                           : ". Check kafka.brokers, and security.protocol in kafka.properties";
    fail(out, "cannot reach the brokers at %s%s (%s)", settings->brokers, advice,
         *outage->detail ? outage->detail : "no answer");
}

bool outage_check(outage_tracker *outage, const kafka_settings *settings, logger *log) {
    if (outage->failed_at > 0 && outage->responses != outage->responses_before) {
        if (outage->logged) {
            log_info(log, "the brokers answer again");
        }
        outage->failed_at = 0;
        outage->logged = false;
    }
    if (outage->failed_at > 0 && !outage->logged && clock_seconds() - outage->failed_at > OUTAGE_SECONDS) {
        failure why;
        outage_describe(outage, settings, &why);
        log_warning(log, "%s. Waiting for them", why.message);
        outage->logged = true;
    }
    return outage->logged;
}
