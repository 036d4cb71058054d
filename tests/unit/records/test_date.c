/* The dates of input.timestamp. */
#include <time.h>

#include "worker/records/date.h"

#include "tests/unit/records/harness.h"

static const int64_t MIDNIGHT = 1738281600000, MORNING = 1738315800000; /* 2025-01-31, and 09:30 UTC on that day. */

static void assert_date(const char *text, int64_t wanted) {
    int64_t got = 0;
    if (!date_parse(string_of(text), &got) || got != wanted) {
        fail_msg("%s: wanted %lld, got %lld", text, (long long)wanted, (long long)got);
    }
}

static void the_forms_that_feeds_use_are_read(void **state) {
    (void)state;
    static const char *const mornings[] = {"2025-01-31T09:30:00Z",
                                           "2025-01-31T09:30Z",
                                           "2025-01-31 09:30:00",
                                           "2025-01-31T11:00:00+01:30",
                                           "2025-01-31t04:30:00-05",
                                           "20250131T093000Z",
                                           "Fri, 31 Jan 2025 09:30:00 GMT",
                                           "Fri, 31 Jan 2025 04:30:00 EST",
                                           "31 Jan 25 10:30 +0100",
                                           "31 Jan 2025 10:30 CET",
                                           " 1738315800\n",
                                           "1738315800000",
                                           "1.7383158e9"};
    for (size_t i = 0; i < sizeof mornings / sizeof *mornings; i++) {
        assert_date(mornings[i], MORNING);
    }
    assert_date("2025-01-31T09:30:00.123456Z", MORNING + 123);
    assert_date("1738315800.5", MORNING + 500);
    assert_date("2025-01-31", MIDNIGHT);
    assert_date("20250131", MIDNIGHT);
    assert_date("2025/01/31", MIDNIGHT);
    assert_date("2025/01/31 09:30", MORNING);
    assert_date("0", 0);
    assert_date("2025-01", MIDNIGHT - 30 * 86400000LL);
    assert_date("2025", MIDNIGHT - 30 * 86400000LL);
    assert_date("1969-12-31", -86400000);
}

static void what_is_ambiguous_or_impossible_is_refused(void **state) {
    (void)state;
    static const char *const wrong[] = {"01/02/2025",
                                        "31.01.2025",
                                        "2025-02-30",
                                        "2025-13-01",
                                        "2025-01-32",
                                        "25-01-31",
                                        "2025-01-31T25:00",
                                        "2025-01-31T09:30 IST",
                                        "2025-01-31T09:30Zx",
                                        "20250131093000",
                                        "43587",
                                        "43587.25",
                                        "202501",
                                        "2025031",
                                        "2025/02/30",
                                        "yesterday",
                                        "nan",
                                        "0x10",
                                        "2025 Jan",
                                        ""};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        int64_t got;
        if (date_parse(string_of(wrong[i]), &got)) {
            fail_msg("%s was read as %lld", wrong[i], (long long)got);
        }
    }
}

static void what_strftime_writes_comes_back(void **state) {
    (void)state;
    static const char *const formats[] = {"%FT%T", "%Y%m%dT%H%M%S", "%a, %d %b %Y %T "};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        const time_t instant = (time_t)(random_next(&seed) % 8000000000U) - 3000000000;
        const int zone = random_between(&seed, -48, 56) * 15, minutes = zone < 0 ? -zone : zone;
        const time_t local = instant + zone * 60L;
        char text[64];
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        const size_t length = strftime(text, sizeof text, formats[round % 3], gmtime_r(&local, &(struct tm){0}));
        snprintf(text + length, sizeof text - length, "%c%02d%02d", zone < 0 ? '-' : '+', minutes / 60, minutes % 60);
        assert_date(text, instant * 1000);
    }
}

static void a_record_carries_its_date(void **state) {
    (void)state;
    harness *test = harness_new("{'type':'record','name':'R','fields':[{'name':'text','type':'string'},"
                                "{'name':'day','type':{'type':'int','logicalType':'date'}}]}",
                                SETTINGS("input.timestamp=at,day"));
    assert_outcome(test, "{\"text\":\"a\",\"at\":1738315800}", "- text=a");
    assert_int_equal(test->input.passthrough->timestamp, MORNING);
    assert_outcome(test, FRAME "\2a\xae\xba\2", "- text=a");
    assert_int_equal(test->input.passthrough->timestamp, MIDNIGHT);
    assert_outcome(test, "{\"text\":\"a\",\"at\":\"1950\"}", "- text=a");
    assert_int_equal(test->input.passthrough->timestamp, 1);
    assert_outcome(test, "{\"text\":\"a\",\"at\":null}", "- text=a");
    assert_int_equal(test->input.passthrough->timestamp, 0);
    assert_outcome(test, "{\"text\":\"a\",\"at\":\"01/02/2025\"}", "- invalid_date: *input.timestamp*");
    harness_free(test);
    assert_non_null(strstr(refusal_of(SETTINGS("input.timestamp=at", "output.timestamp=now")).message, "set one"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_forms_that_feeds_use_are_read),
        cmocka_unit_test(what_is_ambiguous_or_impossible_is_refused),
        cmocka_unit_test(what_strftime_writes_comes_back),
        cmocka_unit_test(a_record_carries_its_date),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
