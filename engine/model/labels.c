/* A label joins a type to a letter for the word's place in its entity. Taggers write that in several ways, and one
 * label alone can be read in two ("E_MAIL", "HEPATITIS-B"). So the model's labels together decide on one notation. */
#include "engine/model/labels.h"

#include "engine/base/error.h"
#include "engine/base/strings.h"
#include "engine/model/settings.h"
#include "engine/model/types.h"

#include <stdlib.h>
#include <string.h>

static const char TAGGER[] = "ForTokenClassification";
static const char ONLY_TYPE[] = "ENTITY"; /* For labels that are only B and I. */

typedef struct {
    char separator; /* 0: the label is only the letter. */
    bool letter_last;
} notation;

/* Of two that fit equally well, the first is taken. */
static const notation NOTATIONS[] = {{'-', false}, {'_', false}, {'-', true}, {'_', true}, {0, false}};

typedef struct {
    char letter; /* 0 if the label is not in the notation. */
    ht_string type;
} label_parts;

static label_parts split_label(const char *label, notation form) {
    size_t length = strlen(label);
    label_parts parts = {0};
    if (!form.separator && length == 1) {
        parts = (label_parts){label[0], {ONLY_TYPE, strlen(ONLY_TYPE)}};
    } else if (length > 2 && !form.letter_last && label[1] == form.separator) {
        parts = (label_parts){label[0], {label + 2, length - 2}};
    } else if (length > 2 && form.letter_last && label[length - 2] == form.separator) {
        parts = (label_parts){label[length - 1], {label, length - 2}};
    }
    if (parts.letter >= 'a' && parts.letter <= 'z') {
        parts.letter += 'A' - 'a';
    }
    if (!parts.letter || !strchr("BIMELSU", parts.letter)) {
        return (label_parts){0, {label, length}};
    }
    return parts;
}

/* Only B-X and I-X are certain alone. Any other notation must show a word that is not the first of its entity. */
static notation choose_notation(const ht_decoder_config *decoder) {
    notation best = NOTATIONS[0];
    int best_count = 0;
    for (size_t n = 0; n < sizeof NOTATIONS / sizeof *NOTATIONS; n++) {
        int count = 0;
        bool convincing = n == 0;
        for (int i = 0; i < decoder->type_count; i++) {
            char letter = split_label(decoder->labels[i], NOTATIONS[n]).letter;
            count += letter != 0;
            convincing |= letter == 'I' || letter == 'M';
        }
        if (convincing && count > best_count) {
            best = NOTATIONS[n];
            best_count = count;
        }
    }
    return best;
}

static ht_label_place place_of(char letter) {
    switch (letter) {
    case 'B':
        return HT_LABEL_BEGIN;
    case 'E':
    case 'L':
        return HT_LABEL_END;
    case 'S':
    case 'U':
        return HT_LABEL_SINGLE;
    default:
        return HT_LABEL_INSIDE;
    }
}

/* "O". Some taggers have "o" or a zero in its place. */
static const char *outside_label(const ht_decoder_config *decoder) {
    const char *found = "O";
    for (int i = 0; i < decoder->type_count; i++) {
        const char *label = decoder->labels[i];
        if (strcmp(label, "O") == 0) {
            return label;
        }
        if (strcmp(label, "o") == 0 || strcmp(label, "0") == 0) {
            found = label;
        }
    }
    return found;
}

/* False: out of memory. */
static bool split_labels(ht_model *model, ht_decoder_config *decoder) {
    notation form = choose_notation(decoder);
    const char *outside = outside_label(decoder);
    model->type_names = json_array();
    for (int i = 0; i < decoder->type_count; i++) {
        if (strcmp(decoder->labels[i], outside) == 0) {
            continue;
        }
        label_parts parts = split_label(decoder->labels[i], form);
        json_t *name = json_stringn(parts.type.data, parts.type.length);
        if (json_array_append_new(model->type_names, name) != 0) {
            return false;
        }
        decoder->places[i] = place_of(parts.letter);
        decoder->types[i] = ht_model_add_type(model, json_string_value(name));
        if (!decoder->types[i]) {
            return false;
        }
    }
    return true;
}

static bool read_labels(ht_model *model, ht_settings *file, const json_t *labels) {
    ht_decoder_config *decoder = &model->decoders[model->decoder_count++];
    *decoder = (ht_decoder_config){.name = "bio", .group = "bio", .kind = HT_DECODER_BIO};
    decoder->type_count = (int)json_object_size(labels);
    decoder->types = calloc(decoder->type_count, sizeof *decoder->types);
    decoder->labels = calloc(decoder->type_count, sizeof *decoder->labels);
    decoder->places = calloc(decoder->type_count, sizeof *decoder->places);
    if (!decoder->types || !decoder->labels || !decoder->places) {
        return ht_fail_memory(file->error);
    }
    for (int i = 0; i < decoder->type_count; i++) {
        char key[32];
        char what[64];
        snprintf(key, sizeof key, "%d", i);
        snprintf(what, sizeof what, "label %d of id2label", i);
        decoder->labels[i] = ht_settings_label(file, json_object_get(labels, key), what);
    }
    if (file->failed) {
        return false;
    }
    if (!split_labels(model, decoder)) {
        return ht_fail_memory(file->error);
    }
    return true;
}

static bool is_tagger(const char *architecture) {
    return strlen(architecture) > strlen(TAGGER) && ht_ends_with(ht_string_of(architecture), TAGGER);
}

bool ht_read_flat_labels(ht_model *model, ht_error *error) {
    ht_settings file = {.path = ht_path_join(model->folder.text, "config.json"), .root = model->config, .error = error};
    const char *architecture = json_string_value(json_array_get(json_object_get(model->config, "architectures"), 0));
    const json_t *labels = json_object_get(model->config, "id2label");
    if (architecture ? !is_tagger(architecture) : !labels) {
        ht_settings_refuse(&file,
                           "the model is a %s; without a headtail.json it must be a tagger, such as a "
                           "BertForTokenClassification",
                           architecture ? architecture : "bare encoder");
        return false;
    }
    if (json_object_size(labels) < 1 || json_object_size(labels) > HT_MAX_TYPES) {
        ht_settings_refuse(&file, "id2label must name 1 to %d labels", HT_MAX_TYPES);
        return false;
    }
    model->info.default_decoder = HT_DECODER_BIO;
    model->info.description = model->encoder.family->tagger_description;
    return read_labels(model, &file, labels);
}
