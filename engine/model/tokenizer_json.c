#include "engine/model/tokenizer_json.h"

#include "engine/model/tokenizer_model.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = HT_MAX_NORMALIZER_STEPS };

static const char *const KINDS[] = {
    [HT_TOKENIZER_WORDPIECE] = "WordPiece", [HT_TOKENIZER_BPE] = "BPE", [HT_TOKENIZER_UNIGRAM] = "Unigram"};

/* One stage of the file, such as its normalizer, with any Sequence in it flattened. */
typedef struct {
    const char *name, *list_key;
    const json_t *steps[MAX_STEPS];
    size_t count;
} stage;

static bool has_text(const json_t *object, const char *key, const char *wanted) {
    const char *text = json_string_value(json_object_get(object, key));
    return text && strcmp(text, wanted) == 0;
}

static bool is_type(const json_t *step, const char *type) {
    return has_text(step, "type", type);
}

/* NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth. */
static void add_steps(ht_settings *file, stage *out, const json_t *step) {
    if (is_type(step, "Sequence")) {
        const json_t *list = ht_settings_list(file, step, out->list_key, 0, MAX_STEPS);
        for (size_t i = 0; i < json_array_size(list); i++) {
            add_steps(file, out, json_array_get(list, i));
        }
    } else if (out->count < MAX_STEPS) {
        out->steps[out->count++] = step;
    } else {
        ht_settings_refuse(file, "its %s has more than %d steps", out->name, MAX_STEPS);
    }
}

static stage read_stage(ht_settings *file, const char *name, const char *list_key) {
    stage found = {.name = name, .list_key = list_key};
    if (ht_settings_has(file->root, name)) {
        add_steps(file, &found, json_object_get(file->root, name));
    }
    return found;
}

static void refuse_step(ht_settings *file, const ht_tokenizer *tokenizer, const stage *where, const json_t *step) {
    const char *type = ht_settings_string(file, step, "type");
    ht_settings_refuse(file, "its %s has a step %s that headtail does not implement for %s", where->name, type,
                       KINDS[tokenizer->kind]);
}

/* ---- The normalizer ---- */

static void read_bert_normalizer(ht_settings *file, const json_t *step, ht_tokenizer_options *options) {
    options->keep_controls = !ht_settings_flag_or(file, step, "clean_text", true);
    options->split_cjk = ht_settings_flag_or(file, step, "handle_chinese_chars", true);
    options->lower_case = ht_settings_flag_or(file, step, "lowercase", true);
    options->strip_accents = ht_settings_flag_or(file, step, "strip_accents", options->lower_case);
}

static void read_charsmap(ht_settings *file, const json_t *step, ht_normalizer *normalizer) {
    const char *base64 = ht_settings_string(file, step, "precompiled_charsmap");
    size_t length = strlen(base64);
    normalizer->charsmap = malloc(length + 1);
    if (!normalizer->charsmap) {
        ht_settings_fail_memory(file);
        return;
    }
    /* The padding comes out as NULs, which do no harm after the last replacement. */
    int decoded = EVP_DecodeBlock((unsigned char *)normalizer->charsmap, (const unsigned char *)base64, (int)length);
    normalizer->charsmap_length = decoded > 0 ? (size_t)decoded : 0;
    if (!ht_charsmap_is_valid((ht_string){normalizer->charsmap, normalizer->charsmap_length})) {
        ht_settings_refuse(file, "its precompiled_charsmap is damaged");
    }
    normalizer->steps[normalizer->step_count++] = HT_NORMALIZE_CHARSMAP;
}

/* Any white space between two words is read as one space already, and there is none at a sentence's ends. */
static bool only_trims_spaces(const json_t *step, ht_tokenizer_kind kind) {
    if (is_type(step, "Strip")) {
        return true;
    }
    bool to_space = has_text(step, "content", " ") || (kind == HT_TOKENIZER_UNIGRAM && has_text(step, "content", "▁"));
    return is_type(step, "Replace") && has_text(json_object_get(step, "pattern"), "Regex", " {2,}") && to_space;
}

/* False: it is not implemented. */
static bool read_normalizer_step(ht_settings *file, const json_t *step, ht_tokenizer *tokenizer) {
    static const char *const TYPES[] = {
        [HT_NORMALIZE_NFC] = "NFC",
        [HT_NORMALIZE_NFD] = "NFD",
        [HT_NORMALIZE_NFKC] = "NFKC",
        [HT_NORMALIZE_NFKD] = "NFKD",
        [HT_NORMALIZE_LOWER_CASE] = "Lowercase",
        [HT_NORMALIZE_STRIP_ACCENTS] = "StripAccents",
    };
    ht_normalizer *normalizer = &tokenizer->normalizer;
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        if (is_type(step, TYPES[i])) {
            normalizer->steps[normalizer->step_count++] = (ht_normalizer_step)i;
            return true;
        }
    }
    if (is_type(step, "Precompiled") && !normalizer->charsmap) {
        read_charsmap(file, step, normalizer);
        return true;
    }
    return only_trims_spaces(step, tokenizer->kind);
}

static void read_normalizer(ht_settings *file, ht_tokenizer *tokenizer, ht_tokenizer_options options) {
    bool wordpiece = tokenizer->kind == HT_TOKENIZER_WORDPIECE;
    options.lower_case = options.strip_accents = false;
    options.split_cjk = !wordpiece;
    options.keep_controls = wordpiece;
    stage normalizer = read_stage(file, "normalizer", "normalizers");
    for (size_t i = 0; i < normalizer.count; i++) {
        const json_t *step = normalizer.steps[i];
        if (wordpiece && i == 0 && is_type(step, "BertNormalizer")) {
            read_bert_normalizer(file, step, &options);
        } else if (wordpiece || !read_normalizer_step(file, step, tokenizer)) {
            refuse_step(file, tokenizer, &normalizer, step);
        }
    }
    ht_word_splitter_init(&tokenizer->splitter, options);
    tokenizer->splitter.splits_long_words = !wordpiece;
}

/* ---- The pre-tokenizer ---- */

static void read_byte_level(ht_settings *file, const json_t *step, ht_tokenizer *tokenizer) {
    if (!ht_settings_flag_or(file, step, "use_regex", true)) {
        ht_settings_refuse(file, "its ByteLevel has use_regex false, which headtail does not implement");
    }
    tokenizer->space_before_first_word = ht_settings_flag_or(file, step, "add_prefix_space", true);
    tokenizer->space_after_added_token = tokenizer->space_before_first_word;
    tokenizer->keeps_lone_space = true;
}

static void read_metaspace(ht_settings *file, const json_t *step, bool after_split, ht_tokenizer *tokenizer) {
    const char *scheme = ht_settings_flag_or(file, step, "add_prefix_space", true) ? "always" : "never";
    if (ht_settings_has(step, "prepend_scheme")) {
        scheme = ht_settings_string(file, step, "prepend_scheme");
    }
    bool always = strcmp(scheme, "always") == 0;
    if (!has_text(step, "replacement", "▁") || !ht_settings_flag_or(file, step, "split", true) ||
        (after_split && !always)) {
        ht_settings_refuse(file, "its Metaspace must start a new piece with \"▁\" at every space");
    }
    tokenizer->space_before_first_word = strcmp(scheme, "never") != 0;
    tokenizer->space_after_added_token = always;
    tokenizer->keeps_lone_space = !after_split;
}

static void read_pre_tokenizer(ht_settings *file, ht_tokenizer *tokenizer) {
    static const char *const NEEDED[] = {[HT_TOKENIZER_WORDPIECE] = "BertPreTokenizer",
                                         [HT_TOKENIZER_BPE] = "ByteLevel",
                                         [HT_TOKENIZER_UNIGRAM] = "Metaspace"};
    stage found = read_stage(file, "pre_tokenizer", "pretokenizers");
    size_t first = 0;
    if (tokenizer->kind == HT_TOKENIZER_UNIGRAM && is_type(found.steps[0], "WhitespaceSplit")) {
        first = 1;
    }
    if (found.count == first) {
        ht_settings_refuse(file, "headtail implements %s only with the pre_tokenizer %s", KINDS[tokenizer->kind],
                           NEEDED[tokenizer->kind]);
    }
    for (size_t i = first; i < found.count; i++) {
        if (i > first || !is_type(found.steps[i], NEEDED[tokenizer->kind])) {
            refuse_step(file, tokenizer, &found, found.steps[i]);
        } else if (tokenizer->kind == HT_TOKENIZER_BPE) {
            read_byte_level(file, found.steps[i], tokenizer);
        } else if (tokenizer->kind == HT_TOKENIZER_UNIGRAM) {
            read_metaspace(file, found.steps[i], first > 0, tokenizer);
        }
    }
}

/* ---- The post-processor ---- */

static int32_t special_id(const json_t *id, int32_t size) {
    double number = json_number_value(id);
    return json_is_number(id) && number >= 0 && number < size ? (int32_t)number : -1;
}

/* The one id of a template's special token, or -1. */
static int32_t template_id(const json_t *step, const json_t *item, int32_t size) {
    const json_t *token = json_object_get(item, "SpecialToken");
    const char *name = json_string_value(json_object_get(token, "id"));
    if (!name || json_number_value(json_object_get(token, "type_id")) != 0) {
        return -1;
    }
    const json_t *ids = json_object_get(json_object_get(json_object_get(step, "special_tokens"), name), "ids");
    if (json_array_size(ids) != 1) {
        return -1;
    }
    return special_id(json_array_get(ids, 0), size);
}

static void read_template(const json_t *step, ht_vocabulary_info *info) {
    const json_t *items = json_object_get(step, "single");
    const json_t *text = json_object_get(json_array_get(items, 1), "Sequence");
    if (json_array_size(items) == 3 && text && json_number_value(json_object_get(text, "type_id")) == 0) {
        info->cls = template_id(step, json_array_get(items, 0), info->size);
        info->sep = template_id(step, json_array_get(items, 2), info->size);
    }
}

static void read_post_processor(ht_settings *file, ht_tokenizer *tokenizer) {
    ht_vocabulary_info *info = &tokenizer->info;
    info->cls = info->sep = -1;
    stage found = read_stage(file, "post_processor", "processors");
    if (found.count == 0 && tokenizer->kind == HT_TOKENIZER_WORDPIECE) {
        /* transformers adds BERT's. */
        info->cls = ht_vocabulary_find(tokenizer->vocabulary, (ht_string){"[CLS]", strlen("[CLS]")});
        info->sep = ht_vocabulary_find(tokenizer->vocabulary, (ht_string){"[SEP]", strlen("[SEP]")});
    }
    for (size_t i = 0; i < found.count; i++) {
        const json_t *step = found.steps[i];
        if (info->cls < 0 && (is_type(step, "BertProcessing") || is_type(step, "RobertaProcessing"))) {
            info->cls = special_id(json_array_get(json_object_get(step, "cls"), 1), info->size);
            info->sep = special_id(json_array_get(json_object_get(step, "sep"), 1), info->size);
        } else if (info->cls < 0 && is_type(step, "TemplateProcessing")) {
            read_template(step, info);
        } else if (!is_type(step, "ByteLevel")) { /* That one only trims offsets. */
            refuse_step(file, tokenizer, &found, step);
        }
    }
    if (info->cls < 0 || info->sep < 0) {
        ht_settings_refuse(file, "its post_processor must put one piece of the vocabulary before a text and one after");
    }
}

/* ---- Added tokens ---- */

static bool can_match(ht_string content) {
    ht_range trimmed = ht_utf8_trim(content, (ht_range){0, (uint32_t)content.length});
    return content.length > 0 && content.length <= HT_WORD_MAX_CHARACTERS &&
           trimmed.end - trimmed.start == content.length;
}

static void read_added_token(ht_settings *file, const json_t *object, ht_tokenizer *tokenizer) {
    const char *content = ht_settings_string(file, object, "content");
    if (!can_match((ht_string){content, strlen(content)})) {
        ht_settings_refuse(file,
                           "the added token \"%.40s\" is not implemented: it must have 1 to %d bytes, and no white "
                           "space at its ends",
                           content, HT_WORD_MAX_CHARACTERS);
    }
    ht_added_token token = {
        .id = (int32_t)ht_settings_integer(file, object, "id", 0, INT32_MAX),
        .normalized = ht_settings_flag_or(file, object, "normalized", true),
        .single_word = ht_settings_flag_or(file, object, "single_word", false),
        .takes_space_before = ht_settings_flag_or(file, object, "lstrip", false),
        .takes_space_after = ht_settings_flag_or(file, object, "rstrip", false),
    };
    if (token.id >= tokenizer->info.size) {
        ht_settings_refuse(file, "the added token \"%.40s\" has the id %d, but vocab_size in config.json is %d",
                           content, token.id, tokenizer->info.size);
    }
    token.content = strdup(content);
    if (!token.content || !ht_array_push(&tokenizer->added.tokens, token)) {
        free(token.content);
        ht_settings_fail_memory(file);
    }
}

/* Special tokens are left out: "[SEP]" or "<s>" in a user's text is plain text. */
static void read_added_tokens(ht_settings *file, ht_tokenizer *tokenizer) {
    if (!ht_settings_has(file->root, "added_tokens")) {
        return;
    }
    const json_t *tokens = ht_settings_list(file, file->root, "added_tokens", 0, HT_MAX_VOCABULARY);
    for (size_t i = 0; i < json_array_size(tokens) && !file->failed; i++) {
        const json_t *token = json_array_get(tokens, i);
        if (!ht_settings_flag_or(file, token, "special", false)) {
            read_added_token(file, token, tokenizer);
        }
    }
    if (!file->failed && !ht_tokenizer_index_added_tokens(tokenizer)) {
        ht_settings_fail_memory(file);
    }
}

ht_tokenizer *ht_read_tokenizer_json(ht_settings *file, ht_tokenizer_options options, int32_t max_size) {
    ht_tokenizer *tokenizer = calloc(1, sizeof *tokenizer);
    if (!tokenizer) {
        ht_settings_fail_memory(file);
        return NULL;
    }
    ht_read_tokenizer_model(file, tokenizer, max_size);
    if (!file->failed) {
        read_normalizer(file, tokenizer, options);
        read_pre_tokenizer(file, tokenizer);
        read_post_processor(file, tokenizer);
        read_added_tokens(file, tokenizer);
    }
    if (file->failed) {
        ht_tokenizer_free(tokenizer);
        return NULL;
    }
    return tokenizer;
}
