/* The tokenizer's files: tokenizer_config.json, and vocab.txt or, in newer folders, only tokenizer.json. */
#include "engine/base/error.h"
#include "engine/model/model.h"
#include "engine/model/settings.h"

#include <stdlib.h>
#include <string.h>

static bool flag_or(ht_settings *file, const char *key, bool fallback) {
    return ht_settings_has(file->root, key) ? ht_settings_flag(file, file->root, key) : fallback;
}

static bool read_options(ht_model *model, ht_error *error) {
    ht_settings file = {.error = error};
    /* Hugging Face takes its defaults if the file is missing; our own folders always have one. */
    if (model->description || ht_path_exists(model->folder.text, "tokenizer_config.json")) {
        ht_settings_load(&file, model->folder.text, "tokenizer_config.json", error);
    }
    const char *kind = json_string_value(json_object_get(file.root, "tokenizer_class"));
    if (kind && (strstr(kind, "Japanese") || strstr(kind, "Roberta") || strstr(kind, "Camembert"))) {
        ht_settings_refuse(&file, "the tokenizer is a %s, but headtail has only BERT's WordPiece", kind);
    }
    model->spelling.lower_case = flag_or(&file, "do_lower_case", true);
    model->spelling.strip_accents = flag_or(&file, "strip_accents", model->spelling.lower_case);
    model->spelling.split_cjk = flag_or(&file, "tokenize_chinese_chars", true);
    json_decref(file.root);
    return !file.failed;
}

/* Writes a map from pieces to ids as the lines of a vocab.txt. */
static bool list_pieces(ht_model *model, ht_settings *file, json_t *ids, const char **pieces, size_t count) {
    const char *piece = NULL;
    json_t *id = NULL;
    size_t bytes = count + 1;
    json_object_foreach (ids, piece, id) {
        pieces[ht_settings_integer(file, ids, piece, 0, (long long)count - 1)] = strchr(piece, '\n') ? "" : piece;
        bytes += strlen(piece);
    }
    char *end = model->vocabulary = malloc(bytes);
    if (!end) {
        return ht_fail_memory(file->error);
    }
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(stpcpy(end, pieces[i] ? pieces[i] : ""), "\n");
    }
    model->vocabulary_length = (size_t)(end - model->vocabulary);
    return !file->failed;
}

static bool read_tokenizer_json(ht_model *model, ht_error *error) {
    ht_settings file;
    ht_settings_load(&file, model->folder.text, "tokenizer.json", error);
    json_t *inner = json_object_get(file.root, "model");
    json_t *ids = json_object_get(inner, "vocab");
    const char *prefix = json_string_value(json_object_get(inner, "continuing_subword_prefix"));
    if (!json_is_object(ids) || !prefix || strcmp(prefix, "##") != 0) {
        ht_settings_refuse(&file, "it holds no WordPiece vocabulary");
    }
    size_t count = (size_t)model->encoder.vocabulary;
    const char **pieces = file.failed ? NULL : calloc(count, sizeof *pieces);
    bool read = !file.failed && (pieces ? list_pieces(model, &file, ids, pieces, count) : ht_fail_memory(error));
    free(pieces);
    json_decref(file.root);
    return read;
}

bool ht_read_tokenizer(ht_model *model, ht_error *error) {
    const char *folder = model->folder.text;
    bool json_only = !ht_path_exists(folder, "vocab.txt") && ht_path_exists(folder, "tokenizer.json");
    ht_path path = ht_path_join(folder, json_only ? "tokenizer.json" : "vocab.txt");
    if (!read_options(model, error) || (json_only && !read_tokenizer_json(model, error))) {
        return false;
    }
    if (!json_only) {
        model->vocabulary = ht_file_read_text(path.text, &model->vocabulary_length, error);
    }
    if (!model->vocabulary) {
        return false;
    }
    ht_error fault;
    model->tokenizer =
        ht_tokenizer_new((ht_string){model->vocabulary, model->vocabulary_length}, model->spelling, &fault);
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
