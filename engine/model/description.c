#include "engine/model/description.h"

#include "engine/base/error.h"
#include "engine/model/settings.h"
#include "engine/model/types.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1, MAX_HEADS = 256, MAX_GATE_WEIGHT = 16, SHA256_DIGITS = 64 };

/* In pieces. What is longer is text without sentence ends, which these decoders read better in windows. */
enum { LONGEST_WHOLE_SENTENCE = 192 };

static const char *read_label(ht_settings *file, const json_t *object, const char *key) {
    return ht_settings_label(file, json_object_get(object, key), key);
}

static ht_decoder read_kind(ht_settings *file, const json_t *object, const char *key, ht_decoder last) {
    static const char *const NAMES[] = {
        [HT_DECODER_HTLINKER] = "htlinker", [HT_DECODER_HIT] = "hit", [HT_DECODER_BOTH] = "both"};
    const char *name = ht_settings_string(file, object, key);
    for (ht_decoder kind = HT_DECODER_HTLINKER; kind <= last; kind++) {
        if (strcmp(name, NAMES[kind]) == 0) {
            return kind;
        }
    }
    ht_settings_refuse(file, "%s is \"%s\", which this version of headtail does not know", key, name);
    return HT_DECODER_HTLINKER;
}

static const char *read_sha256(ht_settings *file, const json_t *object, const char *key) {
    const char *digits = ht_settings_string(file, object, key);
    if (strlen(digits) != SHA256_DIGITS || strspn(digits, "0123456789abcdef") != SHA256_DIGITS) {
        ht_settings_refuse(file, "%s must be %d lower-case hex digits", key, SHA256_DIGITS);
    }
    return digits;
}

static void read_base(ht_settings *file, const json_t *base, ht_model *model) {
    ht_model_info *info = &model->info;
    info->base_id = read_label(file, base, "id");
    info->base_revision = "main";
    if (ht_settings_has(base, "commit")) {
        info->base_revision = read_label(file, base, "commit");
    } else if (ht_settings_has(base, "revision")) {
        info->base_revision = read_label(file, base, "revision");
    }
    info->base_sha256 = read_sha256(file, base, "sha256");
    info->base_bytes = (uint64_t)ht_settings_integer(file, base, "bytes", 1, 1LL << 40);
    if (ht_settings_has(base, "tokenizer_sha256")) {
        model->base_tokenizer_sha256 = read_sha256(file, base, "tokenizer_sha256");
    }
}

static void read_spelling(ht_settings *file, ht_tokenizer_options *options) {
    const json_t *rules = ht_settings_list(file, file->root, "spelling", 0, 3);
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const char *rule = ht_settings_label(file, json_array_get(rules, i), "a spelling");
        if (strcmp(rule, "greek") == 0) {
            options->spell_greek = true;
        } else if (strcmp(rule, "punctuation") == 0) {
            options->plain_punctuation = true;
        } else if (strcmp(rule, "capitals") == 0) {
            options->recase_capitals = true;
        } else {
            ht_settings_refuse(file, "spelling has \"%s\", which this version of headtail does not know", rule);
        }
    }
}

static bool read_types(ht_model *model, ht_settings *file, const json_t *object, ht_decoder_config *decoder) {
    const json_t *types = ht_settings_list(file, object, "types", 1, HT_MAX_TYPES);
    decoder->type_count = (int)json_array_size(types);
    decoder->types = calloc(decoder->type_count + 1, sizeof *decoder->types);
    for (int i = 0; decoder->types && i < decoder->type_count; i++) {
        decoder->types[i] = ht_model_add_type(model, ht_settings_label(file, json_array_get(types, i), "a type"));
        if (!decoder->types[i]) {
            return false;
        }
    }
    return decoder->types != NULL;
}

/* False: out of memory. */
static bool read_decoder(ht_model *model, ht_settings *file, const json_t *object) {
    ht_decoder_config *decoder = &model->decoders[model->decoder_count++];
    decoder->name = read_label(file, object, "name");
    decoder->group = read_label(file, object, "group");
    decoder->kind = read_kind(file, object, "kind", HT_DECODER_HIT);
    decoder->gate = ht_settings_fraction(file, object, "gate", 1);
    decoder->gate_weight = ht_settings_fraction(file, object, "gate_weight", MAX_GATE_WEIGHT);
    decoder->threshold = ht_settings_fraction(file, object, "threshold", 1);
    decoder->drops_bridges = ht_settings_flag_or(file, object, "drop_bridges", false);
    if (decoder->kind == HT_DECODER_HIT) {
        decoder->attention_layers =
            (int)ht_settings_integer(file, object, "attention_layers", 0, HT_MAX_DECODER_LAYERS);
        decoder->attention_heads = (int)ht_settings_integer(file, object, "attention_heads", 1, MAX_HEADS);
        decoder->lstm_layers = (int)ht_settings_integer(file, object, "lstm_layers", 1, HT_MAX_DECODER_LAYERS);
    }
    model->info.has_hit |= decoder->kind == HT_DECODER_HIT;
    model->info.has_htlinker |= decoder->kind == HT_DECODER_HTLINKER;
    return read_types(model, file, object, decoder);
}

static int by_group_and_kind(const void *first, const void *second) {
    const ht_decoder_config *a = first;
    const ht_decoder_config *b = second;
    int order = strcmp(a->group, b->group);
    return order ? order : (int)a->kind - (int)b->kind;
}

static void read_merge(ht_settings *file, ht_decoder_config *htlinker, ht_decoder_config *hit) {
    if (htlinker->kind == hit->kind) {
        ht_settings_refuse(file, "group %s has two decoders of one kind", hit->group);
    } else if (htlinker->type_count != hit->type_count ||
               memcmp(htlinker->types, hit->types, hit->type_count * sizeof *hit->types) != 0) {
        ht_settings_refuse(file, "the decoders of group %s have different types", hit->group);
    }
    const json_t *merges = json_object_get(file->root, "merges");
    for (size_t i = 0; i < json_array_size(merges); i++) {
        const json_t *merge = json_array_get(merges, i);
        if (strcmp(ht_settings_string(file, merge, "group"), hit->group) == 0) {
            htlinker->merge_weight = ht_settings_fraction(file, merge, "htlinker_weight", 1);
            hit->merge_weight = 1 - htlinker->merge_weight;
            hit->merge_threshold = htlinker->merge_threshold = ht_settings_fraction(file, merge, "threshold", 1);
            return;
        }
    }
    ht_settings_refuse(file, "merges has no entry for group %s", hit->group);
}

static bool read_decoders(ht_model *model, ht_settings *file) {
    const json_t *decoders = ht_settings_list(file, file->root, "decoders", 1, HT_MAX_DECODERS);
    for (size_t i = 0; i < json_array_size(decoders) && !file->failed; i++) {
        if (!read_decoder(model, file, json_array_get(decoders, i))) {
            return ht_fail_memory(file->error);
        }
    }
    qsort(model->decoders, model->decoder_count, sizeof *model->decoders, by_group_and_kind);
    for (int i = 1; i < model->decoder_count; i++) {
        if (strcmp(model->decoders[i - 1].group, model->decoders[i].group) == 0) {
            read_merge(file, &model->decoders[i - 1], &model->decoders[i]);
        } else if (model->name_agreement > 0) {
            ht_settings_refuse(file, "name_agreement needs all decoders in one group");
        }
    }
    return !file->failed;
}

bool ht_read_description(ht_model *model, ht_error *error) {
    ht_settings file;
    ht_settings_load(&file, model->folder.text, "headtail.json", error);
    const json_t *root = model->description = file.root;
    long long format = ht_settings_integer(&file, root, "format", 1, INT_MAX);
    if (format > FORMAT) {
        ht_settings_refuse(&file, "its format is %lld, and this headtail reads up to %d: upgrade it", format, FORMAT);
    }
    if (ht_settings_has(root, "name")) {
        model->info.name = read_label(&file, root, "name");
        if (strchr(model->info.name, '@')) {
            ht_settings_refuse(&file, "name must not hold an '@'");
        }
    }
    if (ht_settings_has(root, "description")) {
        model->info.description = ht_settings_string(&file, root, "description");
    }
    if (ht_settings_has(root, "text_language")) {
        model->language = read_label(&file, root, "text_language");
    }
    if (ht_settings_has(root, "name_agreement")) {
        model->name_agreement = ht_settings_fraction(&file, root, "name_agreement", 1);
    }
    if (ht_settings_has(root, "base")) {
        read_base(&file, json_object_get(root, "base"), model);
    }
    if (ht_settings_has(root, "spelling")) {
        read_spelling(&file, &model->spelling);
    }
    if (model->info.max_pieces > LONGEST_WHOLE_SENTENCE) {
        model->info.max_pieces = LONGEST_WHOLE_SENTENCE;
    }
    model->info.default_decoder = read_kind(&file, root, "default_decoder", HT_DECODER_BOTH);
    return read_decoders(model, &file);
}
