/* Hugging Face rewrites a text four times and then splits it. Here each character goes through all those steps at once,
 * into a buffer that holds one word, so offsets need no map and memory does not grow with the text. ASCII takes one
 * look at a table. */
#include "engine/tokenizers/words.h"

#include "engine/text/characters.h"
#include "engine/text/normalize.h"
#include "engine/tokenizers/vocabulary.h"

enum { ASCII = 0x80 };

typedef struct {
    const ht_word_splitter *splitter;
    ht_words *words;
    ht_word_handler handler;
    void *context;
    size_t first_word; /* Those before it may be of another text. */
    bool out_of_memory;
    /* The word in progress. Past the limit, its characters are only counted. */
    bool after_space;
    ht_range bytes;
    size_t characters, length;
    char word[HT_WORD_MAX_BYTES];
} scanner;

static ht_character classify(const ht_word_splitter *splitter, uint32_t code) {
    ht_character character = ht_character_classify(code);
    if (character.kind == HT_CHARACTER_DROPPED && splitter->options.keep_controls) {
        character.kind = ht_is_space(code) ? HT_CHARACTER_SPACE : HT_CHARACTER_LETTER;
    }
    return character;
}

void ht_word_splitter_init(ht_word_splitter *splitter, ht_tokenizer_options options) {
    *splitter = (ht_word_splitter){.options = options};
    for (uint32_t code = 0; code < ASCII; code++) {
        splitter->kinds[code] = (uint8_t)classify(splitter, code).kind;
        if (splitter->kinds[code] == HT_CHARACTER_LETTER) {
            splitter->letters[code] = (char)(options.lower_case ? ht_character_lower(code) : code);
        }
    }
}

static bool has_word(const scanner *scan) {
    return scan->words->words.count > scan->first_word;
}

static ht_word *last_word(const scanner *scan) {
    return &scan->words->words.items[scan->words->words.count - 1];
}

static void end_word(scanner *scan) {
    if (scan->characters == 0) {
        return;
    }
    ht_word_text word = {{scan->word, scan->length}, scan->after_space, scan->characters > HT_WORD_MAX_CHARACTERS};
    scan->characters = scan->length = 0;
    scan->after_space = false;
    uint32_t last_end = has_word(scan) ? last_word(scan)->bytes.end : 0;
    if (last_end > scan->bytes.start && last_end < scan->bytes.end) {
        scan->bytes.start = last_end; /* It starts with the marks of the word before. */
    }
    if (!ht_array_push(&scan->words->words, (ht_word){.bytes = scan->bytes}) || !scan->handler(scan->context, word)) {
        scan->out_of_memory = true;
    }
}

static void read_space(scanner *scan) {
    end_word(scan);
    scan->after_space = has_word(scan);
}

static void end_word_if_full(scanner *scan) {
    if (scan->characters == HT_WORD_MAX_CHARACTERS && scan->splitter->splits_long_words) {
        end_word(scan);
    }
}

static void cover(scanner *scan, ht_range source) {
    if (scan->characters == 0) {
        scan->bytes.start = source.start;
    }
    scan->bytes.end = source.end;
}

static void append(scanner *scan, uint32_t code, ht_range source) {
    end_word_if_full(scan);
    cover(scan, source);
    if (scan->characters++ >= HT_WORD_MAX_CHARACTERS) {
        return;
    }
    if (code < ASCII) {
        scan->word[scan->length++] = (char)code;
    } else {
        scan->length += ht_utf8_put(code, scan->word + scan->length);
    }
}

/* Takes a run of ASCII letters and digits, and returns where it ends. */
static size_t append_ascii(scanner *scan, const char *text, size_t start, size_t end) {
    end_word_if_full(scan);
    const char *letters = scan->splitter->letters;
    size_t offset = start;
    size_t length = scan->length;
    size_t room = scan->characters < HT_WORD_MAX_CHARACTERS ? HT_WORD_MAX_CHARACTERS - scan->characters : 0;
    if (scan->splitter->splits_long_words && end - start > room) {
        end = start + room;
    }
    for (char letter = 0; offset < end && (letter = letters[(unsigned char)text[offset]]) != 0; offset++) {
        if (offset - start < room) {
            scan->word[length++] = letter;
        }
    }
    cover(scan, (ht_range){(uint32_t)start, (uint32_t)offset});
    scan->length = length;
    scan->characters += offset - start;
    return offset;
}

static void append_alone(scanner *scan, uint32_t code, ht_range source) {
    end_word(scan);
    append(scan, code, source);
    end_word(scan);
}

static void read_ascii(scanner *scan, uint32_t code, ht_range source) {
    ht_character_kind kind = scan->splitter->kinds[code];
    if (kind == HT_CHARACTER_SPACE) {
        read_space(scan);
    } else if (kind == HT_CHARACTER_PUNCTUATION) {
        append_alone(scan, code, source);
    } else if (kind == HT_CHARACTER_LETTER) {
        append(scan, (uint32_t)scan->splitter->letters[code], source);
    }
}

/* A mark belongs to the character before it, even if BERT strips it or starts a new word with it. */
static void attach_mark(scanner *scan, ht_range source) {
    if (has_word(scan) && last_word(scan)->bytes.end == source.start) {
        last_word(scan)->bytes.end = source.end;
    }
    if (scan->characters > 0) {
        scan->bytes.end = source.end;
    }
}

/* The steps after decomposition. */
static void read_part(scanner *scan, uint32_t code, ht_character_kind kind, ht_range source) {
    const ht_tokenizer_options *options = &scan->splitter->options;
    if (kind == HT_CHARACTER_ACCENT && options->strip_accents) {
        return;
    }
    if (kind == HT_CHARACTER_PUNCTUATION || (kind == HT_CHARACTER_CJK && options->split_cjk)) {
        append_alone(scan, code, source);
        return;
    }
    append(scan, options->lower_case ? ht_character_lower(code) : code, source);
    if (options->lower_case && code == HT_DOTTED_CAPITAL_I) {
        append(scan, HT_DOT_ABOVE, source);
    }
}

static void read_unicode(scanner *scan, uint32_t code, ht_range source) {
    ht_character character = classify(scan->splitter, code);
    if (character.kind == HT_CHARACTER_DROPPED) {
        return;
    }
    if (character.kind == HT_CHARACTER_SPACE) {
        read_space(scan);
        return;
    }
    if (character.kind == HT_CHARACTER_ACCENT || ht_character_is_mark(code)) {
        attach_mark(scan, source);
    }
    if (!character.decomposes || !scan->splitter->options.strip_accents) {
        read_part(scan, code, character.kind, source);
        return;
    }
    uint32_t parts[HT_LONGEST_DECOMPOSITION];
    size_t count = ht_character_decompose(code, false, parts);
    for (size_t i = 0; i < count; i++) {
        /* CJK is set apart before it is decomposed, so there the original's class counts. */
        bool cjk = character.kind == HT_CHARACTER_CJK;
        read_part(scan, parts[i], cjk ? HT_CHARACTER_CJK : ht_character_classify(parts[i]).kind, source);
    }
}

static bool normalize(const ht_word_splitter *splitter, const char *text, ht_range range, ht_range source, char *out) {
    size_t start = source.start;
    size_t end = source.start;
    ht_character_in_text character = {.code = ht_utf8_next(text, &end)};
    if (splitter->options.spell_greek) {
        character.before = start > range.start ? ht_utf8_previous(text, &start) : 0;
        character.after = end < range.end ? ht_utf8_next(text, &end) : 0;
        if (ht_normalize_greek(character, out)) {
            return true;
        }
    }
    if (splitter->options.plain_punctuation) {
        return ht_normalize_punctuation(character.code, out);
    }
    return false;
}

bool ht_split_words(const ht_word_splitter *splitter, ht_string text, ht_range range, ht_words *words,
                    ht_word_handler handler, void *context) {
    scanner scan = {splitter, words, handler, context, .first_word = words->words.count};
    for (size_t offset = range.start; offset < range.end && !scan.out_of_memory;) {
        if (splitter->letters[(unsigned char)text.data[offset]]) {
            offset = append_ascii(&scan, text.data, offset, range.end);
            continue;
        }
        ht_range source = {.start = (uint32_t)offset};
        uint32_t code = ht_utf8_next(text.data, &offset);
        source.end = (uint32_t)offset;
        char normalized[HT_NORMALIZED_BYTES];
        if (code < ASCII) {
            read_ascii(&scan, code, source);
        } else if (normalize(splitter, text.data, range, source, normalized)) {
            for (const char *letter = normalized; *letter; letter++) {
                read_ascii(&scan, (uint32_t)*letter, source);
            }
        } else {
            read_unicode(&scan, code, source);
        }
    }
    end_word(&scan);
    return !scan.out_of_memory;
}
