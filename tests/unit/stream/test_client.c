#include "worker/kafka/client/outage.h"
#include "worker/kafka/client/properties.h"

#include "tests/unit/test.h"

static void fail_for_a_while(outage_tracker *outage) {
    outage_note_failure(outage, RD_KAFKA_RESP_ERR__TRANSPORT, "refused");
    outage->failed_at -= OUTAGE_SECONDS + 1;
}

static void an_outage_is_not_logged_as_over_until_fetching_works(void **state) {
    (void)state;
    const kafka_settings settings = {.brokers = "kafka:9092", .token_file = ""};
    logger *log = logger_new(LOG_LEVEL_ERROR, LOG_FORMAT_BRIEF);
    outage_tracker outage = {0};
    for (int flap = 0; flap < 3; flap++) {
        fail_for_a_while(&outage);
        assert_true(outage_check(&outage, &settings, log));
        outage.responses++;
        assert_false(outage_check(&outage, &settings, log));
        assert_true(outage.logged);
    }
    outage.fetch_responses++;
    assert_false(outage_check(&outage, &settings, log));
    assert_false(outage.logged);
    logger_free(log);
}

static void assert_metadata_age(char *brokers, const char *expected) {
    const kafka_settings settings = {.brokers = brokers, .token_file = ""};
    rd_kafka_conf_t *conf = properties_build(&settings, RD_KAFKA_PRODUCER, NULL, NULL, &(failure){0});
    char value[24];
    assert_int_equal(rd_kafka_conf_get(conf, "metadata.max.age.ms", value, &(size_t){sizeof value}), RD_KAFKA_CONF_OK);
    assert_string_equal(value, expected);
    rd_kafka_conf_destroy(conf);
}

/* Only the configuration is built. Nothing connects. */
static void event_hubs_gets_the_metadata_age_that_it_asks_for(void **state) {
    (void)state;
    assert_metadata_age("example.servicebus.windows.net:9093", "180000");
    assert_metadata_age("kafka:9092", "900000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outage_is_not_logged_as_over_until_fetching_works),
        cmocka_unit_test(event_hubs_gets_the_metadata_age_that_it_asks_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
