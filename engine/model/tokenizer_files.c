#include "engine/model/tokenizer_files.h"

#include "engine/base/error.h"
#include "engine/base/strings.h"
#include "engine/model/tokenizer_json.h"
#include "engine/model/tokenizer_model.h"

#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

static const char CONFIG[] = "tokenizer_config.json";

static bool fail_to_convert(const ht_model *model, const char *name, ht_error *error) {
    const char *folder = model->folder.text;
    return ht_fail(error, HT_ERROR_MODEL,
                   "%s: it has no tokenizer.json, and headtail does not read %s. Convert it with: headtail-train "
                   "convert-model %s -o FOLDER",
                   folder, name, folder);
}

/* ---- vocab.txt ---- */

static bool read_wordpiece_options(const ht_model *model, ht_tokenizer_options *options, ht_error *error) {
    ht_settings file = {.error = error};
    /* Hugging Face takes its defaults if the file is missing; our own folders always have one. */
    if (model->description || ht_path_exists(model->folder.text, CONFIG)) {
        ht_settings_load(&file, model->folder.text, CONFIG, error);
    }
    const char *kind = json_string_value(json_object_get(file.root, "tokenizer_class"));
    if (kind && (strstr(kind, "Japanese") || strstr(kind, "Roberta") || strstr(kind, "Camembert") ||
                 strstr(kind, "Bertweet") || strstr(kind, "Phobert"))) {
        ht_settings_refuse(&file, "the tokenizer is a %s, but headtail reads a vocab.txt only as BERT's WordPiece",
                           kind);
    }
    options->lower_case = ht_settings_flag_or(&file, file.root, "do_lower_case", true);
    options->strip_accents = ht_settings_flag_or(&file, file.root, "strip_accents", options->lower_case);
    options->split_cjk = ht_settings_flag_or(&file, file.root, "tokenize_chinese_chars", true);
    json_decref(file.root);
    return !file.failed;
}

static bool read_vocab_txt(ht_model *model, ht_error *error) {
    ht_tokenizer_options options = model->spelling;
    if (!read_wordpiece_options(model, &options, error)) {
        return false;
    }
    ht_path path = ht_path_join(model->folder.text, "vocab.txt");
    model->tokenizer_text = ht_file_read_text(path.text, &model->tokenizer_text_length, error);
    if (!model->tokenizer_text) {
        return false;
    }
    ht_error fault;
    model->tokenizer =
        ht_tokenizer_new((ht_string){model->tokenizer_text, model->tokenizer_text_length}, options, &fault);
    if (!model->tokenizer) {
        return ht_fail(error, fault.status, "%s: %s", path.text, fault.message);
    }
    /* Hugging Face pads some tables with unused rows. In our own folders, fewer pieces mean a file cut short. */
    int size = ht_tokenizer_vocabulary(model->tokenizer).size;
    if (size > model->encoder.vocabulary || (model->description && size < model->encoder.vocabulary)) {
        return ht_fail(error, HT_ERROR_MODEL, "%s: it has %d pieces, but vocab_size in config.json is %d", path.text,
                       size, model->encoder.vocabulary);
    }
    return true;
}

/* ---- tokenizer.json ---- */

static ht_string next_line(ht_string *rest) {
    const char *end = memchr(rest->data, '\n', rest->length);
    size_t length = end ? (size_t)(end - rest->data) : rest->length;
    ht_range trimmed = ht_utf8_trim(*rest, (ht_range){0, (uint32_t)length});
    ht_string line = {rest->data + trimmed.start, trimmed.end - trimmed.start};
    length += end != NULL;
    *rest = (ht_string){rest->data + length, rest->length - length};
    return line;
}

/* Whether vocab.txt has every piece of `listed` on the same line. */
static bool agrees(ht_string listed, ht_string vocab_txt) {
    if (ht_utf8_check(vocab_txt) < vocab_txt.length) {
        return false;
    }
    while (listed.length > 0) {
        ht_string piece = next_line(&listed);
        ht_string line = next_line(&vocab_txt);
        if (piece.length > 0 && !ht_strings_equal(line, piece)) {
            return false;
        }
    }
    return true;
}

/* A WordPiece model's hash has always covered a vocab.txt: the folder's own, or else one made from tokenizer.json. */
static void keep_wordpieces(ht_model *model, ht_settings *file) {
    free(model->tokenizer_text);
    model->tokenizer_text = ht_list_wordpieces(file, model->encoder.vocabulary, &model->tokenizer_text_length);
    if (!model->tokenizer_text) {
        return;
    }
    ht_path path = ht_path_join(model->folder.text, "vocab.txt");
    size_t length = 0;
    char *own = ht_file_read_text(path.text, &length, NULL);
    if (own && agrees((ht_string){model->tokenizer_text, model->tokenizer_text_length}, (ht_string){own, length})) {
        free(model->tokenizer_text);
        model->tokenizer_text = own;
        model->tokenizer_text_length = length;
    } else {
        free(own);
    }
}

/* Our own models have learnt every sentence with a space before it. For others, transformers may be told to add one. */
static bool read_prefix_space(ht_model *model, ht_error *error) {
    if (model->description) {
        model->tokenizer->space_before_first_word = true;
        return true;
    }
    if (model->tokenizer->kind != HT_TOKENIZER_BPE || !ht_path_exists(model->folder.text, CONFIG)) {
        return true;
    }
    ht_settings file;
    ht_settings_load(&file, model->folder.text, CONFIG, error);
    if (ht_settings_flag_or(&file, file.root, "add_prefix_space", false)) {
        model->tokenizer->space_before_first_word = model->tokenizer->space_after_added_token = true;
    }
    json_decref(file.root);
    return !file.failed;
}

static bool read_tokenizer_json(ht_model *model, ht_error *error) {
    ht_path path = ht_path_join(model->folder.text, "tokenizer.json");
    model->tokenizer_text = ht_file_read_text(path.text, &model->tokenizer_text_length, error);
    if (!model->tokenizer_text) {
        return false;
    }
    ht_settings file;
    ht_settings_parse(&file, path.text, (ht_string){model->tokenizer_text, model->tokenizer_text_length}, error);
    model->tokenizer = ht_read_tokenizer_json(&file, model->spelling, model->encoder.vocabulary);
    if (model->tokenizer && model->tokenizer->kind == HT_TOKENIZER_WORDPIECE) {
        keep_wordpieces(model, &file);
    }
    json_decref(file.root);
    if (file.failed) {
        return false;
    }
    return read_prefix_space(model, error);
}

bool ht_read_tokenizer(ht_model *model, ht_error *error) {
    static const char *const OLDER_FILES[] = {"merges.txt", "sentencepiece.bpe.model"};
    const char *folder = model->folder.text;
    if (ht_path_exists(folder, "tokenizer.json")) {
        return read_tokenizer_json(model, error);
    }
    for (size_t i = 0; i < sizeof OLDER_FILES / sizeof *OLDER_FILES; i++) {
        if (ht_path_exists(folder, OLDER_FILES[i]) && !ht_path_exists(folder, "vocab.txt")) {
            return fail_to_convert(model, OLDER_FILES[i], error);
        }
    }
    if (model->encoder.family->positions_follow_padding && !ht_path_exists(folder, "vocab.txt")) {
        return read_tokenizer_json(model, error); /* Its error names the file that RoBERTa needs. */
    }
    return read_vocab_txt(model, error);
}

static bool has_sha256(ht_string text, const char *expected) {
    unsigned char sum[SHA256_DIGEST_LENGTH];
    char digits[2 * SHA256_DIGEST_LENGTH + 1];
    SHA256((const unsigned char *)text.data, text.length, sum);
    for (size_t i = 0; i < sizeof sum; i++) {
        snprintf(digits + 2 * i, sizeof digits - 2 * i, "%02x", sum[i]);
    }
    return strcmp(digits, expected) == 0;
}

bool ht_read_base_tokenizer(ht_model *model, const char *path, ht_error *error) {
    size_t length = 0;
    char *text = ht_file_read_text(path, &length, error);
    if (!text) {
        return false;
    }
    if (!has_sha256((ht_string){text, length}, model->base_tokenizer_sha256)) {
        free(text);
        return ht_fail(error, HT_ERROR_MODEL,
                       "%s: it is not the tokenizer that %s was trained with, whose SHA-256 is %s", path,
                       model->info.name, model->base_tokenizer_sha256);
    }
    ht_settings file;
    ht_settings_parse(&file, path, (ht_string){text, length}, error);
    free(text);
    model->tokenizer = ht_read_tokenizer_json(&file, model->spelling, model->encoder.vocabulary);
    json_decref(file.root);
    if (!model->tokenizer) {
        return false;
    }
    return read_prefix_space(model, error);
}
