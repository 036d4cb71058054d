#include "engine/model/tokenizer_model.h"

#include "engine/tokenizers/wordpiece.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 256, MAX_PIECE_BYTES = 4096 };

static const char BPE_SPACE[] = "Ġ", UNIGRAM_SPACE[] = "▁";

static void refuse_if_set(ht_settings *file, const json_t *model, const char *key) {
    const json_t *value = json_object_get(model, key);
    if (json_is_true(value) || json_string_length(value) > 0 || json_number_value(value) != 0) {
        ht_settings_refuse(file, "the tokenizer's model sets %s, which headtail does not implement", key);
    }
}

static int32_t read_id(ht_settings *file, const json_t *id, const char *piece, int32_t size) {
    double number = json_number_value(id);
    if (!json_is_number(id) || !(number >= 0 && number < size) || number != (int32_t)number) {
        ht_settings_refuse(file, "the piece \"%.40s\" needs an id below %d, the vocab_size in config.json", piece,
                           size);
        return 0;
    }
    return (int32_t)number;
}

/* ---- WordPiece ---- */

char *ht_list_wordpieces(ht_settings *file, int32_t size, size_t *length) {
    const char **pieces = calloc((size_t)size, sizeof *pieces);
    if (!pieces) {
        ht_settings_fail_memory(file);
        return NULL;
    }
    const char *piece = NULL;
    json_t *id = NULL;
    size_t bytes = (size_t)size + 1;
    json_object_foreach (json_object_get(json_object_get(file->root, "model"), "vocab"), piece, id) {
        pieces[read_id(file, id, piece, size)] = strchr(piece, '\n') ? "" : piece;
        bytes += strlen(piece);
    }
    char *lines = file->failed ? NULL : malloc(bytes);
    if (lines) {
        char *end = lines;
        for (int32_t i = 0; i < size; i++) {
            end = stpcpy(stpcpy(end, pieces[i] ? pieces[i] : ""), "\n");
        }
        *length = (size_t)(end - lines);
    } else {
        ht_settings_fail_memory(file);
    }
    free(pieces);
    return lines;
}

static void read_wordpiece(ht_settings *file, const json_t *model, ht_tokenizer *tokenizer, int32_t size) {
    const char *prefix = ht_settings_string(file, model, "continuing_subword_prefix");
    if (strcmp(prefix, "##") != 0) {
        ht_settings_refuse(file, "continuing_subword_prefix is \"%s\", but headtail implements only \"##\"", prefix);
    }
    if (ht_settings_has(model, "max_input_chars_per_word")) {
        ht_settings_integer(file, model, "max_input_chars_per_word", HT_WORD_MAX_CHARACTERS, 1LL << 53);
    }
    const char *unknown = ht_settings_string(file, model, "unk_token");
    tokenizer->info.unknown = read_id(file, json_object_get(json_object_get(model, "vocab"), unknown), unknown, size);
    size_t length = 0;
    char *lines = ht_list_wordpieces(file, size, &length);
    if (!lines) {
        return;
    }
    tokenizer->vocabulary = ht_wordpiece_read((ht_string){lines, length}, NULL);
    if (!tokenizer->vocabulary) {
        ht_settings_fail_memory(file);
    }
    free(lines);
}

/* ---- BPE ---- */

/* The file writes each byte as a printable character: itself if it is one, and otherwise the next from U+0100 on. */
static void list_byte_characters(uint32_t codes[BYTES]) {
    uint32_t next = BYTES;
    for (uint32_t byte = 0; byte < BYTES; byte++) {
        bool printable = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
        codes[byte] = printable ? byte : next++;
    }
}

/* Only whole words are looked up by their text, to choose a headline's case. */
static void add_bpe_words(ht_settings *file, json_t *ids, const uint32_t codes[BYTES], ht_vocabulary *vocabulary) {
    char bytes_of[2 * BYTES] = {0};
    for (int byte = 0; byte < BYTES; byte++) {
        bytes_of[codes[byte]] = (char)byte;
    }
    const char *piece = NULL;
    json_t *id = NULL;
    json_object_foreach (ids, piece, id) {
        int32_t number = read_id(file, id, piece, ht_vocabulary_size(vocabulary));
        if (strncmp(piece, BPE_SPACE, strlen(BPE_SPACE)) != 0 || strlen(piece) > MAX_PIECE_BYTES) {
            continue;
        }
        char word[MAX_PIECE_BYTES];
        size_t length = 0;
        for (size_t offset = strlen(BPE_SPACE); piece[offset];) {
            word[length++] = bytes_of[ht_utf8_next(piece, &offset) % sizeof bytes_of];
        }
        if (!ht_vocabulary_add(vocabulary, number, (ht_string){word, length}, false)) {
            ht_settings_fail_memory(file);
        }
    }
}

/* A merge is "LEFT RIGHT" in older files and ["LEFT", "RIGHT"] in newer ones. */
static bool split_merge(const json_t *merge, ht_string parts[2]) {
    const char *text = json_string_value(merge);
    const char *space = text ? strchr(text, ' ') : NULL;
    if (space) {
        parts[0] = (ht_string){text, (size_t)(space - text)};
        parts[1] = (ht_string){space + 1, strlen(space + 1)};
        return true;
    }
    for (size_t i = 0; i < 2; i++) {
        const json_t *part = json_array_get(merge, i);
        parts[i] = (ht_string){json_string_value(part), json_string_length(part)};
    }
    return parts[0].data && parts[1].data;
}

/* The ids in `ids` have been checked. */
static bool add_merge(ht_bpe *bpe, const json_t *ids, const json_t *merge) {
    ht_string parts[2];
    char joined[MAX_PIECE_BYTES];
    if (!split_merge(merge, parts) || parts[0].length + parts[1].length > sizeof joined) {
        return false;
    }
    memcpy(joined, parts[0].data, parts[0].length);
    memcpy(joined + parts[0].length, parts[1].data, parts[1].length);
    const json_t *left = json_object_getn(ids, parts[0].data, parts[0].length);
    const json_t *right = json_object_getn(ids, parts[1].data, parts[1].length);
    const json_t *merged = json_object_getn(ids, joined, parts[0].length + parts[1].length);
    if (!left || !right || !merged) {
        return false;
    }
    ht_bpe_add_merge(bpe, (int32_t)json_number_value(left), (int32_t)json_number_value(right),
                     (int32_t)json_number_value(merged));
    return true;
}

static void read_merges(ht_settings *file, const json_t *model, const uint32_t codes[BYTES], ht_tokenizer *tokenizer) {
    const json_t *ids = json_object_get(model, "vocab");
    const json_t *merges = ht_settings_list(file, model, "merges", 0, HT_MAX_VOCABULARY);
    if (file->failed) {
        return;
    }
    int32_t byte_ids[BYTES];
    for (int byte = 0; byte < BYTES; byte++) {
        char character[HT_UTF8_MAX_BYTES];
        const json_t *id = json_object_getn(ids, character, ht_utf8_put(codes[byte], character));
        if (id) {
            byte_ids[byte] = (int32_t)json_number_value(id);
        } else {
            byte_ids[byte] = ht_settings_has(model, "unk_token") ? tokenizer->info.unknown : -1;
        }
    }
    tokenizer->bpe = ht_bpe_new(byte_ids, json_array_size(merges));
    if (!tokenizer->bpe) {
        ht_settings_fail_memory(file);
    }
    for (size_t i = 0; i < json_array_size(merges) && !file->failed; i++) {
        if (!add_merge(tokenizer->bpe, ids, json_array_get(merges, i))) {
            ht_settings_refuse(file, "merge %zu does not join two pieces of the vocabulary into a third", i);
        }
    }
}

static void read_bpe(ht_settings *file, const json_t *model, ht_tokenizer *tokenizer, int32_t size) {
    static const char *const MISSING[] = {
        "dropout", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk", "byte_fallback", "ignore_merges"};
    for (size_t i = 0; i < sizeof MISSING / sizeof *MISSING; i++) {
        refuse_if_set(file, model, MISSING[i]);
    }
    json_t *ids = json_object_get(model, "vocab");
    const char *unknown = ht_settings_has(model, "unk_token") ? ht_settings_string(file, model, "unk_token") : "<unk>";
    if (json_object_get(ids, unknown)) {
        tokenizer->info.unknown = read_id(file, json_object_get(ids, unknown), unknown, size);
    }
    tokenizer->vocabulary = ht_vocabulary_new(size);
    if (!tokenizer->vocabulary) {
        ht_settings_fail_memory(file);
        return;
    }
    uint32_t codes[BYTES];
    list_byte_characters(codes);
    add_bpe_words(file, ids, codes, tokenizer->vocabulary);
    read_merges(file, model, codes, tokenizer);
}

/* ---- Unigram ---- */

static void add_unigram_piece(ht_settings *file, ht_tokenizer *tokenizer, int32_t id, const json_t *entry) {
    const char *piece = json_string_value(json_array_get(entry, 0));
    if (!piece || !json_is_number(json_array_get(entry, 1))) {
        ht_settings_refuse(file, "item %d of the vocabulary must be a piece and its score", id);
        return;
    }
    bool continues = strncmp(piece, UNIGRAM_SPACE, strlen(UNIGRAM_SPACE)) != 0;
    if (!continues) {
        piece += strlen(UNIGRAM_SPACE);
    }
    if (!ht_vocabulary_add(tokenizer->vocabulary, id, (ht_string){piece, strlen(piece)}, continues)) {
        ht_settings_fail_memory(file);
    }
    ht_unigram *unigram = &tokenizer->unigram;
    unigram->scores[id] = json_number_value(json_array_get(entry, 1));
    if (id == 0 || unigram->scores[id] < unigram->lowest_score) {
        unigram->lowest_score = unigram->scores[id];
    }
}

static void read_unigram(ht_settings *file, const json_t *model, ht_tokenizer *tokenizer, int32_t size) {
    refuse_if_set(file, model, "byte_fallback");
    const json_t *pieces = json_object_get(model, "vocab");
    int32_t count = (int32_t)json_array_size(pieces);
    if (count > size) {
        ht_settings_refuse(file, "it has %d pieces, but vocab_size in config.json is %d", count, size);
    }
    tokenizer->info.unknown = (int32_t)ht_settings_integer(file, model, "unk_id", 0, count - 1);
    tokenizer->vocabulary = ht_vocabulary_new(size);
    tokenizer->unigram =
        (ht_unigram){tokenizer->vocabulary, calloc((size_t)size, sizeof(double)), .unknown = tokenizer->info.unknown};
    if (!tokenizer->vocabulary || !tokenizer->unigram.scores) {
        ht_settings_fail_memory(file);
        return;
    }
    for (int32_t id = 0; id < count && !file->failed; id++) {
        add_unigram_piece(file, tokenizer, id, json_array_get(pieces, (size_t)id));
    }
}

/* Files from before 2021 do not name the type. */
static const char *type_of(ht_settings *file, const json_t *model) {
    if (ht_settings_has(model, "type")) {
        return ht_settings_string(file, model, "type");
    }
    if (ht_settings_has(model, "merges")) {
        return "BPE";
    }
    return json_is_array(json_object_get(model, "vocab")) ? "Unigram" : "WordPiece";
}

void ht_read_tokenizer_model(ht_settings *file, ht_tokenizer *tokenizer, int32_t max_size) {
    const json_t *model = json_object_get(file->root, "model");
    const json_t *pieces = json_object_get(model, "vocab");
    if (json_object_size(pieces) + json_array_size(pieces) == 0) {
        ht_settings_refuse(file, "it holds no vocabulary");
    }
    if (max_size > HT_MAX_VOCABULARY) {
        ht_settings_refuse(file, "vocab_size in config.json is over %d", HT_MAX_VOCABULARY);
    }
    const char *type = type_of(file, model);
    if (file->failed) {
        return;
    }
    tokenizer->info.size = max_size;
    if (strcmp(type, "WordPiece") == 0) {
        tokenizer->kind = HT_TOKENIZER_WORDPIECE;
        read_wordpiece(file, model, tokenizer, max_size);
    } else if (strcmp(type, "BPE") == 0) {
        tokenizer->kind = HT_TOKENIZER_BPE;
        read_bpe(file, model, tokenizer, max_size);
    } else if (strcmp(type, "Unigram") == 0) {
        tokenizer->kind = HT_TOKENIZER_UNIGRAM;
        read_unigram(file, model, tokenizer, max_size);
    } else {
        ht_settings_refuse(file, "the tokenizer's model is %s, but headtail has only WordPiece, BPE and Unigram", type);
    }
}
