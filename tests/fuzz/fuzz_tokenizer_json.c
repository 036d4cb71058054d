/* A tokenizer.json, damaged or not, is either refused in words or gives every word of any text pieces that exist. */
#include "engine/model/tokenizer_json.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/json_damage.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

enum { VOCABULARY_SIZE = 24, BLOCK = 256, UNITS = 4 * BLOCK, TEXTS = 3 };

/* With single quotes for double ones. */
#define ADDED_TOKENS                                                                                                     \
    "'added_tokens': [{'id': 0, 'content': '<s>', 'special': true}, {'id': 20, 'content': 'a-b'},"                       \
    "{'id': 21, 'content': 'ab a', 'lstrip': true, 'rstrip': true}, {'id': 22, 'content': 'é¨', 'single_word': true}," \
    "{'id': 23, 'content': 'A', 'normalized': false}]"

static const char *const FILES[] = {
    "{'normalizer': {'type': 'BertNormalizer', 'lowercase': true}, 'pre_tokenizer': {'type': 'BertPreTokenizer'},"
    "'model': {'type': 'WordPiece', 'unk_token': '[UNK]', 'continuing_subword_prefix': '##',"
    "'vocab': {'[UNK]': 0, '[CLS]': 1, '[SEP]': 2, 'a': 3, '##b': 4, 'ab': 5, '-': 6}}," ADDED_TOKENS "}",

    "{'normalizer': {'type': 'Sequence', 'normalizers': [{'type': 'NFKD'}, {'type': 'StripAccents'},"
    "{'type': 'Lowercase'}, {'type': 'NFC'}]}, 'pre_tokenizer': {'type': 'ByteLevel', 'add_prefix_space': true},"
    "'post_processor': {'type': 'RobertaProcessing', 'cls': ['<s>', 0], 'sep': ['</s>', 1]},"
    "'model': {'type': 'BPE', 'merges': ['a b', ['Ġ', 'ab'], 'a a', 'ab ab'], 'vocab': {'<s>': 0, '</s>': 1,"
    "'<unk>': 2, 'a': 3, 'b': 4, 'Ġ': 5, 'ab': 6, 'Ġab': 7, 'aa': 8, 'abab': 9, 'Ã': 10}}," ADDED_TOKENS "}",

    "{'normalizer': {'type': 'Sequence', 'normalizers': [{'type': 'Precompiled'}, {'type': 'NFKC'}]},"
    "'pre_tokenizer': {'type': 'Metaspace', 'replacement': '▁', 'prepend_scheme': 'always'},"
    "'post_processor': {'type': 'TemplateProcessing', 'special_tokens': {'<s>': {'ids': [0]}},"
    "'single': [{'SpecialToken': {'id': '<s>'}}, {'Sequence': {'id': 'A'}}, {'SpecialToken': {'id': '<s>'}}]},"
    "'model': {'type': 'Unigram', 'unk_id': 1, 'vocab': [['<s>', 0], ['<unk>', 0], ['▁', -2], ['a', -1], ['b', -3],"
    "['▁ab', -2], ['ab', -4], ['é', -5], ['', -1]]}," ADDED_TOKENS "}",
};

static const char *const FRAGMENTS[] = {"a", "b", "ab", "AB", " ", " ", "-", "é", "¨", "ﷺﷺﷺﷺﷺﷺﷺﷺ", "▁", "1", "'", NULL};

/* A trie that maps "1" to nothing and "b" to "é b", with a few random units changed if `damaged`. */
static json_t *make_charsmap(uint64_t *seed, bool damaged) {
    static const char REPLACEMENTS[] = "\0é b";
    struct {
        uint32_t size, units[UNITS];
        char replacements[sizeof REPLACEMENTS + 2];
    } map = {.size = sizeof map.units};
    memcpy(map.replacements, REPLACEMENTS, sizeof REPLACEMENTS);
    const uint32_t places[] = {BLOCK ^ '1', BLOCK ^ 'b', 2 * BLOCK, 3 * BLOCK, 0};
    map.units[0] = BLOCK << 10U;
    for (uint32_t i = 0; i < 2; i++) {
        map.units[places[i]] = (places[i] ^ places[i + 2]) << 10U | 0x100U | (places[i] ^ BLOCK);
        map.units[places[i + 2]] = 0x80000000U | i;
    }
    for (int i = damaged ? random_between(seed, 0, 3) : 0; i > 0; i--) {
        map.units[places[random_between(seed, 0, 4)]] ^= 1U << (unsigned)random_between(seed, 0, 31);
    }
    if (damaged && random_between(seed, 0, 7) == 0) {
        map.size ^= 1U << (unsigned)random_between(seed, 0, 31);
    }
    unsigned char base64[2 * sizeof map];
    EVP_EncodeBlock(base64, (const unsigned char *)&map, sizeof map);
    return json_string((const char *)base64);
}

static json_t *make_file(uint64_t *seed, bool damaged) {
    char *text = strdup(FILES[random_next(seed) % (sizeof FILES / sizeof *FILES)]);
    assert_non_null(text);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    json_t *root = json_loads(text, 0, NULL);
    assert_non_null(root);
    free(text);
    json_t *first_step = json_array_get(json_object_get(json_object_get(root, "normalizer"), "normalizers"), 0);
    json_object_set_new(first_step, "precompiled_charsmap", make_charsmap(seed, damaged));
    if (random_between(seed, 0, 1)) {
        json_object_del(root, "added_tokens");
    }
    for (int i = damaged ? random_between(seed, 0, 2) : 0; i > 0; i--) {
        damage_value(seed, root);
    }
    return root;
}

static void assert_sound(const ht_tokenizer *tokenizer, ht_string text) {
    ht_words found = {0};
    assert_true(ht_tokenize(tokenizer, text, (ht_range){0, (uint32_t)text.length}, &found));
    ht_range last = {0};
    uint32_t pieces = 0;
    for (size_t i = 0; i < found.words.count; i++) {
        ht_word word = found.words.items[i];
        assert_whole_characters(text, word.bytes);
        assert_true(word.bytes.start >= last.start && word.bytes.end >= last.end);
        assert_true(word.first_piece == pieces && word.piece_count > 0);
        pieces += word.piece_count;
        last = word.bytes;
    }
    assert_int_equal(pieces, found.pieces.count);
    for (size_t i = 0; i < found.pieces.count; i++) {
        assert_in_range(found.pieces.items[i], 0, VOCABULARY_SIZE - 1);
    }
    free(found.words.items);
    free(found.pieces.items);
}

static void one_round(uint64_t *seed) {
    bool damaged = random_between(seed, 0, 2) > 0;
    ht_error error = {0};
    ht_settings file = {.path = {"tokenizer.json"}, .root = make_file(seed, damaged), .error = &error};
    uint64_t bits = random_next(seed);
    ht_tokenizer_options options = {
        .spell_greek = bits & 1U, .plain_punctuation = bits & 2U, .recase_capitals = bits & 4U};
    ht_tokenizer *tokenizer = ht_read_tokenizer_json(&file, options, VOCABULARY_SIZE);
    json_decref(file.root);
    if (!tokenizer) {
        assert_true(damaged);
        assert_int_equal(error.status, HT_ERROR_MODEL);
        assert_memory_equal(error.message, "tokenizer.json: ", strlen("tokenizer.json: "));
        return;
    }
    assert_in_range(ht_tokenizer_vocabulary(tokenizer).cls, 0, VOCABULARY_SIZE - 1);
    assert_in_range(ht_tokenizer_vocabulary(tokenizer).sep, 0, VOCABULARY_SIZE - 1);
    for (int i = 0; i < TEXTS; i++) {
        ht_string text = fuzz_text(seed, FRAGMENTS);
        assert_sound(tokenizer, text);
        free((char *)text.data);
    }
    ht_tokenizer_free(tokenizer);
}

int main(void) {
    return fuzz_main(one_round, 4000);
}
