#include "worker/tagging/markup_hint.h"

void hint_at_markup(logger *log, const ht_record *record) {
    if (record->tokens || record->markup == HT_MARKUP_ESCAPED_HTML) {
        return;
    }
    for (size_t i = 0; i < record->part_count; i++) {
        if (ht_looks_like_escaped_markup(record->parts[i])) {
            log_once(log, LOG_LEVEL_WARNING, "escaped markup",
                     "some text looks like HTML that was escaped once more, and its tags or references are being read "
                     "as words; --set input.markup=escaped-html reads it as a feed reader would");
            return;
        }
        if (record->markup == HT_MARKUP_NONE && ht_looks_like_markup(record->parts[i])) {
            log_once(log, LOG_LEVEL_WARNING, "markup",
                     "some text looks like HTML or XML, and its tags are being read as words; "
                     "--set input.markup=html reads it as a browser would");
            return;
        }
    }
}
