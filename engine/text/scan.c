#include "engine/text/scan.h"

ht_run ht_run_at(ht_string text, size_t start) {
    ht_run run = {.first = ht_shape_of(ht_character_at(text, start)), .before = ht_character_before(text, start)};
    size_t end = start;
    for (ht_shape next = run.first; next != HT_SHAPE_OTHER && end - start < HT_RUN_BYTES;
         next = ht_shape_of(ht_character_at(text, end))) {
        ht_utf8_next(text.data, &end);
        run.characters++;
        run.capitals += next == HT_SHAPE_UPPER;
        run.digits += next == HT_SHAPE_DIGIT;
    }
    run.text = ht_slice(text, start, end);
    run.after = ht_character_at(text, end);
    return run;
}

ht_run ht_run_ending_at(ht_string text, size_t end) {
    size_t start = end;
    while (end - start < HT_RUN_BYTES && ht_is_alphanumeric(ht_character_before(text, start))) {
        ht_utf8_previous(text.data, &start);
    }
    return ht_run_at(ht_slice(text, 0, end), start);
}

ht_run ht_run_before(ht_string text, ht_run later) {
    size_t start = ht_run_start(text, later);
    size_t end = start;
    while (start - end < HT_RUN_BYTES && ht_is_space(ht_character_before(text, end))) {
        ht_utf8_previous(text.data, &end);
    }
    return ht_run_ending_at(text, end);
}
