/* Tells whether a text seems not to be English, by its script and its function words. */
#include "engine/include/headtail.h"

#include <string.h>
#include <utf8proc.h>

enum {
    SAMPLE_BYTES = 600,
    LONGEST_WORD_BYTES = 6,
    /* Fewer would be a symbol, or the particles of a name: "Ursula von der Leyen". */
    LEAST_OTHER_LETTERS = 8,
    LEAST_OTHER_WORDS = 3,
};

/* Function words, with a space on either side. The second list has none that is also common in English. */
static const char ENGLISH_WORDS[] =
    " the of and to is was were are for with that by from has have said this on at its ";
static const char OTHER_WORDS[] =
    " der das und den dem des ein eine einen einer im ist mit von zu zum zur auf für nicht sich wird auch nach bei aus "
    "le la les du de une un est dans pour sur qui que au aux pas ont été el los las del en por con para una se su y "
    "il di che della è nel alla gli da dos em um uma não na foi het een van voor op niet zijn och att på av som för är "
    "har med og til er af ikke det je u za od sa su w z się że nie ve bir için ile și în cu din pe yang dan untuk "
    "ja oli että az és hogy của và là các ";

typedef struct {
    int latin_letters, other_letters, english_words, other_words;
} language_counts;

static bool is_letter(utf8proc_int32_t code) {
    const utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

static bool is_latin(utf8proc_int32_t letter) {
    return letter < 0x370 || (letter >= 0x1e00 && letter < 0x1f00);
}

static void count_letters(ht_string text, language_counts *counts) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.data;
    for (size_t at = 0; at < text.length;) {
        utf8proc_int32_t code;
        const utf8proc_ssize_t length = utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(text.length - at), &code);
        if (length < 0) {
            return; /* The sample ends within a character. */
        }
        at += (size_t)length;
        if (is_letter(code)) {
            counts->latin_letters += is_latin(code);
            counts->other_letters += !is_latin(code);
        }
    }
}

/* Only a word between two spaces counts, so that those of addresses and identifiers do not. */
static void count_words(ht_string text, language_counts *counts) {
    const char *end = text.data + text.length;
    const char *before = memchr(text.data, ' ', text.length);
    while (before) {
        const char *after = memchr(before + 1, ' ', (size_t)(end - before - 1));
        if (after && after - before - 1 <= LONGEST_WORD_BYTES) {
            const size_t length = (size_t)(after - before + 1);
            counts->english_words += memmem(ENGLISH_WORDS, sizeof ENGLISH_WORDS - 1, before, length) != NULL;
            counts->other_words += memmem(OTHER_WORDS, sizeof OTHER_WORDS - 1, before, length) != NULL;
        }
        before = after;
    }
}

bool ht_looks_like_other_language(const ht_string *fields, size_t count) {
    language_counts counts = {0};
    size_t left = SAMPLE_BYTES;
    for (size_t field = 0; field < count && left > 0; field++) {
        ht_string text = fields[field];
        if (text.length == 0) {
            continue;
        }
        if (text.length > left) {
            text.length = left;
        }
        left -= text.length;
        count_letters(text, &counts);
        count_words(text, &counts);
    }
    if (counts.other_letters >= LEAST_OTHER_LETTERS && counts.other_letters > counts.latin_letters) {
        return true;
    }
    return counts.other_words >= LEAST_OTHER_WORDS && counts.other_words > 3 * counts.english_words;
}
