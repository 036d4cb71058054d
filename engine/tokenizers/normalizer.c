#include "engine/tokenizers/normalizer.h"

#include "engine/text/characters.h"

#include <string.h>
#include <utf8proc.h>

enum { UNIT_BYTES = sizeof(uint32_t), LONGEST_GRAPHEME_KEY = 5 };

/* What does not fit is left out. */
static void append(ht_normalized_word *out, ht_string text) {
    if (text.length <= sizeof out->data - out->length) {
        memcpy(out->data + out->length, text.data, text.length);
        out->length += text.length;
    }
}

static void append_character(ht_normalized_word *out, uint32_t code) {
    char bytes[HT_UTF8_MAX_BYTES];
    append(out, (ht_string){bytes, ht_utf8_put(code, bytes)});
}

/* A charsmap is the size of a trie in bytes, the trie, and then the replacements, each ending in a NUL. The trie is a
 * double array of 32-bit units in the format of darts-clone. */
typedef struct {
    const char *units;
    size_t unit_count;
    ht_string replacements;
} charsmap;

static uint32_t read_unit(const char *units, size_t index) {
    uint32_t unit = 0;
    memcpy(&unit, units + index * UNIT_BYTES, UNIT_BYTES);
    return unit;
}

static charsmap parts_of(ht_string bytes) {
    size_t trie_bytes = read_unit(bytes.data, 0);
    const char *units = bytes.data + UNIT_BYTES;
    return (charsmap){units, trie_bytes / UNIT_BYTES, {units + trie_bytes, bytes.length - UNIT_BYTES - trie_bytes}};
}

bool ht_charsmap_is_valid(ht_string bytes) {
    if (bytes.length <= UNIT_BYTES || read_unit(bytes.data, 0) >= bytes.length - UNIT_BYTES) {
        return false;
    }
    charsmap map = parts_of(bytes);
    return map.unit_count > 0 && ht_utf8_check(map.replacements) == map.replacements.length &&
           bytes.data[bytes.length - 1] == '\0';
}

static uint32_t offset_of(uint32_t unit) {
    return (unit >> 10U) << ((unit & 0x200U) >> 6U);
}

/* The replacement for the shortest key that `text` starts with, or NULL. */
static const char *find_replacement(const charsmap *map, ht_string text) {
    size_t node = offset_of(read_unit(map->units, 0));
    for (size_t i = 0; i < text.length; i++) {
        unsigned char label = (unsigned char)text.data[i];
        node ^= label;
        if (node >= map->unit_count) {
            return NULL;
        }
        uint32_t unit = read_unit(map->units, node);
        if ((unit & 0x800000ffU) != label) {
            return NULL;
        }
        node ^= offset_of(unit);
        bool ends_key = unit & 0x100U;
        if (ends_key && node < map->unit_count) {
            size_t start = read_unit(map->units, node) & 0x7fffffffU;
            bool valid = start < map->replacements.length && (map->replacements.data[start] & 0xc0) != 0x80;
            return valid ? map->replacements.data + start : NULL;
        }
    }
    return NULL;
}

static bool replace(const charsmap *map, ht_string text, ht_normalized_word *out) {
    const char *replacement = find_replacement(map, text);
    if (!replacement) {
        return false;
    }
    append(out, (ht_string){replacement, strnlen(replacement, sizeof out->data + 1)});
    return true;
}

static size_t grapheme_end(ht_string word, size_t start) {
    utf8proc_int32_t state = 0;
    size_t end = start;
    uint32_t last = ht_utf8_next(word.data, &end);
    for (size_t next = end; end < word.length; end = next) {
        uint32_t code = ht_utf8_next(word.data, &next);
        if (utf8proc_grapheme_break_stateful((utf8proc_int32_t)last, (utf8proc_int32_t)code, &state)) {
            break;
        }
        last = code;
    }
    return end;
}

/* Hugging Face replaces a short grapheme as a whole, and any other a character at a time. SentencePiece itself takes
 * the longest key, which gives other pieces. */
static void apply_charsmap(const ht_normalizer *normalizer, ht_string word, ht_normalized_word *out) {
    charsmap map = parts_of((ht_string){normalizer->charsmap, normalizer->charsmap_length});
    for (size_t start = 0, end = 0; start < word.length; start = end) {
        end = grapheme_end(word, start);
        if (end - start <= LONGEST_GRAPHEME_KEY && replace(&map, (ht_string){word.data + start, end - start}, out)) {
            continue;
        }
        for (size_t next = start; start < end; start = next) {
            ht_utf8_next(word.data, &next);
            ht_string character = {word.data + start, next - start};
            if (!replace(&map, character, out)) {
                append(out, character);
            }
        }
    }
}

static void apply_form(utf8proc_option_t form, ht_string word, ht_normalized_word *out) {
    utf8proc_int32_t codes[HT_NORMALIZED_WORD_BYTES];
    utf8proc_ssize_t count = utf8proc_decompose((const utf8proc_uint8_t *)word.data, (utf8proc_ssize_t)word.length,
                                                codes, HT_NORMALIZED_WORD_BYTES, form | UTF8PROC_STABLE);
    if (count < 0 || count > HT_NORMALIZED_WORD_BYTES) {
        append(out, word);
        return;
    }
    count = utf8proc_normalize_utf32(codes, count, form | UTF8PROC_STABLE);
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        append_character(out, (uint32_t)codes[i]);
    }
}

static void apply_lower_case(ht_string word, ht_normalized_word *out) {
    for (size_t offset = 0; offset < word.length;) {
        uint32_t code = ht_utf8_next(word.data, &offset);
        append_character(out, ht_character_lower(code));
        if (code == HT_DOTTED_CAPITAL_I) {
            append_character(out, HT_DOT_ABOVE);
        }
    }
}

static void strip_accents(ht_string word, ht_normalized_word *out) {
    for (size_t offset = 0; offset < word.length;) {
        uint32_t code = ht_utf8_next(word.data, &offset);
        if (!ht_character_is_mark(code)) {
            append_character(out, code);
        }
    }
}

ht_string ht_normalizer_apply(const ht_normalizer *normalizer, ht_string word, ht_normalized_word buffers[2]) {
    static const utf8proc_option_t FORMS[] = {
        [HT_NORMALIZE_NFC] = UTF8PROC_COMPOSE,
        [HT_NORMALIZE_NFD] = UTF8PROC_DECOMPOSE,
        [HT_NORMALIZE_NFKC] = UTF8PROC_COMPOSE | UTF8PROC_COMPAT,
        [HT_NORMALIZE_NFKD] = UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT,
    };
    for (size_t i = 0; i < normalizer->step_count; i++) {
        ht_normalizer_step step = normalizer->steps[i];
        ht_normalized_word *out = &buffers[i % 2];
        out->length = 0;
        if (step == HT_NORMALIZE_CHARSMAP) {
            apply_charsmap(normalizer, word, out);
        } else if (step == HT_NORMALIZE_LOWER_CASE) {
            apply_lower_case(word, out);
        } else if (step == HT_NORMALIZE_STRIP_ACCENTS) {
            strip_accents(word, out);
        } else {
            apply_form(FORMS[step], word, out);
        }
        word = (ht_string){out->data, out->length};
    }
    return word;
}
