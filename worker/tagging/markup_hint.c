#include "worker/tagging/markup_hint.h"

void hint_at_markup(logger *log, const ht_record *record) {
    for (size_t i = 0; record->markup == HT_MARKUP_NONE && !record->tokens && i < record->part_count; i++) {
        if (ht_looks_like_markup(record->parts[i])) {
            log_once(log, LOG_LEVEL_WARNING, "markup",
                     "some text looks like HTML or XML, and its tags are being read as words; "
                     "--set input.markup=html reads it as a browser would");
            return;
        }
    }
}
