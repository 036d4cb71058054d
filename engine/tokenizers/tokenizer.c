/* Hugging Face rewrites a text four times and then splits it. Here each character goes through all those steps at once,
 * into a buffer that holds one word, so offsets need no map and memory does not grow with the text. ASCII takes one
 * look at a table. */
#include "engine/tokenizers/tokenizer.h"

#include "engine/base/error.h"
#include "engine/text/capitals.h"
#include "engine/text/characters.h"
#include "engine/text/normalize.h"
#include "engine/tokenizers/wordpiece.h"

#include <stdlib.h>
#include <string.h>

enum { ASCII = 0x80, DOTTED_CAPITAL_I = 0x130, DOT_ABOVE = 0x307 };

struct ht_tokenizer {
    ht_vocabulary *vocabulary;
    ht_vocabulary_info info;
    ht_tokenizer_options options;
    char letters[256]; /* An ASCII letter or digit as the model reads it. 0 for every other byte. */
    uint8_t kinds[ASCII];
};

typedef struct {
    const ht_tokenizer *tokenizer;
    ht_words *words;
    size_t first_word; /* Those before it may be of another text. */
    bool out_of_memory;
    bool in_capitals, after_apostrophe;
    /* The word in progress. Past the limit, its characters are only counted. */
    ht_range bytes;
    size_t characters, length;
    char word[HT_WORD_MAX_BYTES];
} scanner;

static bool find_special(const ht_vocabulary *vocabulary, const char *name, int32_t *id, ht_error *error) {
    *id = ht_vocabulary_find(vocabulary, (ht_string){name, strlen(name)});
    return *id >= 0 || ht_fail(error, HT_ERROR_MODEL, "it has no line %s", name);
}

static bool load(ht_tokenizer *tokenizer, ht_string file, ht_tokenizer_options options, ht_error *error) {
    tokenizer->options = options;
    for (uint32_t code = 0; code < ASCII; code++) {
        tokenizer->kinds[code] = (uint8_t)ht_character_classify(code).kind;
        if (tokenizer->kinds[code] == HT_CHARACTER_LETTER) {
            tokenizer->letters[code] = (char)(options.lower_case ? ht_character_lower(code) : code);
        }
    }
    tokenizer->vocabulary = ht_vocabulary_new(file, error);
    if (!tokenizer->vocabulary) {
        return false;
    }
    tokenizer->info.size = ht_vocabulary_size(tokenizer->vocabulary);
    return find_special(tokenizer->vocabulary, "[UNK]", &tokenizer->info.unknown, error) &&
           find_special(tokenizer->vocabulary, "[CLS]", &tokenizer->info.cls, error) &&
           find_special(tokenizer->vocabulary, "[SEP]", &tokenizer->info.sep, error);
}

ht_tokenizer *ht_tokenizer_new(ht_string vocabulary, ht_tokenizer_options options, ht_error *error) {
    ht_tokenizer *tokenizer = calloc(1, sizeof *tokenizer);
    if (!(tokenizer ? load(tokenizer, vocabulary, options, error) : ht_fail_memory(error))) {
        ht_tokenizer_free(tokenizer);
        return NULL;
    }
    return tokenizer;
}

void ht_tokenizer_free(ht_tokenizer *tokenizer) {
    if (tokenizer) {
        ht_vocabulary_free(tokenizer->vocabulary);
        free(tokenizer);
    }
}

ht_vocabulary_info ht_tokenizer_vocabulary(const ht_tokenizer *tokenizer) {
    return tokenizer->info;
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
    ht_words *out = scan->words;
    size_t most_pieces = scan->characters <= HT_WORD_MAX_CHARACTERS ? scan->characters : 0;
    ht_string word = {scan->word, scan->length};
    scan->characters = scan->length = 0;
    if (!ht_array_reserve(&out->words, 1) || !ht_array_reserve(&out->pieces, most_pieces + 1)) {
        scan->out_of_memory = true;
        return;
    }
    char recased[HT_WORD_MAX_BYTES];
    if (scan->in_capitals) {
        word = ht_recase(scan->tokenizer->vocabulary, word, scan->after_apostrophe, recased);
        scan->after_apostrophe = word.length == 1 && word.data[0] == '\'';
    }
    int32_t *pieces = out->pieces.items + out->pieces.count;
    size_t count = most_pieces ? ht_vocabulary_split(scan->tokenizer->vocabulary, word, pieces) : 0;
    if (count == 0) {
        pieces[count++] = scan->tokenizer->info.unknown;
    }
    uint32_t last_end = has_word(scan) ? last_word(scan)->bytes.end : 0;
    if (last_end > scan->bytes.start && last_end < scan->bytes.end) {
        scan->bytes.start = last_end; /* It starts with the marks of the word before. */
    }
    out->words.items[out->words.count++] = (ht_word){scan->bytes, (uint32_t)out->pieces.count, (uint32_t)count};
    out->pieces.count += count;
}

static void cover(scanner *scan, ht_range source) {
    if (scan->characters == 0) {
        scan->bytes.start = source.start;
    }
    scan->bytes.end = source.end;
}

static void append(scanner *scan, uint32_t code, ht_range source) {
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
    const char *letters = scan->tokenizer->letters;
    size_t offset = start;
    size_t length = scan->length;
    size_t room = scan->characters < HT_WORD_MAX_CHARACTERS ? HT_WORD_MAX_CHARACTERS - scan->characters : 0;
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
    ht_character_kind kind = scan->tokenizer->kinds[code];
    if (kind == HT_CHARACTER_SPACE) {
        end_word(scan);
    } else if (kind == HT_CHARACTER_PUNCTUATION) {
        append_alone(scan, code, source);
    } else if (kind == HT_CHARACTER_LETTER) {
        append(scan, (uint32_t)scan->tokenizer->letters[code], source);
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
    const ht_tokenizer_options *options = &scan->tokenizer->options;
    if (kind == HT_CHARACTER_ACCENT && options->strip_accents) {
        return;
    }
    if (kind == HT_CHARACTER_PUNCTUATION || (kind == HT_CHARACTER_CJK && options->split_cjk)) {
        append_alone(scan, code, source);
        return;
    }
    append(scan, options->lower_case ? ht_character_lower(code) : code, source);
    if (options->lower_case && code == DOTTED_CAPITAL_I) {
        append(scan, DOT_ABOVE, source);
    }
}

static void read_unicode(scanner *scan, uint32_t code, ht_range source) {
    ht_character character = ht_character_classify(code);
    if (character.kind == HT_CHARACTER_DROPPED) {
        return;
    }
    if (character.kind == HT_CHARACTER_SPACE) {
        end_word(scan);
        return;
    }
    if (character.kind == HT_CHARACTER_ACCENT || ht_character_is_mark(code)) {
        attach_mark(scan, source);
    }
    if (!character.decomposes || !scan->tokenizer->options.strip_accents) {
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

static bool respell(const ht_tokenizer *tokenizer, const char *text, ht_range range, ht_range source, char *out) {
    size_t start = source.start;
    size_t end = source.start;
    ht_character_in_text character = {.code = ht_utf8_next(text, &end)};
    if (tokenizer->options.spell_greek) {
        character.before = start > range.start ? ht_utf8_previous(text, &start) : 0;
        character.after = end < range.end ? ht_utf8_next(text, &end) : 0;
        if (ht_spell_greek(character, out)) {
            return true;
        }
    }
    return tokenizer->options.plain_punctuation && ht_spell_plainly(character.code, out);
}

bool ht_tokenize(const ht_tokenizer *tokenizer, ht_string text, ht_range range, ht_words *words) {
    scanner scan = {.tokenizer = tokenizer, .words = words, .first_word = words->words.count};
    scan.in_capitals = tokenizer->options.recase_capitals &&
                       ht_is_in_capitals((ht_string){text.data + range.start, range.end - range.start});
    for (size_t offset = range.start; offset < range.end && !scan.out_of_memory;) {
        if (tokenizer->letters[(unsigned char)text.data[offset]]) {
            offset = append_ascii(&scan, text.data, offset, range.end);
            continue;
        }
        ht_range source = {.start = (uint32_t)offset};
        uint32_t code = ht_utf8_next(text.data, &offset);
        source.end = (uint32_t)offset;
        char spelling[HT_SPELLING_BYTES];
        if (code < ASCII) {
            read_ascii(&scan, code, source);
        } else if (respell(tokenizer, text.data, range, source, spelling)) {
            for (const char *letter = spelling; *letter; letter++) {
                read_ascii(&scan, (uint32_t)*letter, source);
            }
        } else {
            read_unicode(&scan, code, source);
        }
    }
    end_word(&scan);
    return !scan.out_of_memory;
}
