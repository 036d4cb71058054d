#include "worker/tagging/language_hint.h"

enum {
    MOST_FIELDS = 16,
    /* After the first records, a sample is enough. */
    FIRST_RECORDS = 100,
    SAMPLED_ONE_IN = 16,
    /* The first record alone is enough for the warning, and later it takes three that are close together. */
    EVIDENCE_OF_RECORD = 10,
    EVIDENCE_AT_START = 15,
    ENOUGH_EVIDENCE = 25,
};

static bool is_in_other_language(const ht_result *result) {
    ht_string texts[MOST_FIELDS];
    size_t count = 0;
    for (; count < result->field_count && count < MOST_FIELDS; count++) {
        const ht_string plain = ht_result_plain_text(result, count);
        texts[count] = plain.data ? plain : result->fields[count];
    }
    return ht_looks_like_other_language(texts, count);
}

void hint_at_language(language_hint *hint, logger *log, const ht_result *result) {
    if (hint->records++ == 0) {
        hint->evidence = EVIDENCE_AT_START;
    }
    const bool is_sampled = hint->records <= FIRST_RECORDS || hint->records % SAMPLED_ONE_IN == 0;
    if (!is_sampled || hint->evidence >= ENOUGH_EVIDENCE) {
        return;
    }
    if (is_in_other_language(result)) {
        hint->evidence += EVIDENCE_OF_RECORD;
    } else if (hint->evidence > 0) {
        hint->evidence--;
    }
    if (hint->evidence >= ENOUGH_EVIDENCE) {
        log_once(log, LOG_LEVEL_WARNING, "language",
                 "some text seems not to be in English, the only language that this model knows, so its entities will "
                 "be poor; the model news-multilingual reads other languages, and input.where can leave them out");
    }
}
