/* headtail models: list, show and pull. */
#include "worker/base/engine_names.h"
#include "worker/base/json.h"
#include <jansson.h>
#include <stdlib.h>

#include "worker/base/output.h"
#include "worker/cli/command.h"
#include "worker/config/value.h"
#include "worker/display/prose.h"
#include "worker/models/export.h"
#include "worker/tagging/model_settings.h"

enum { VALUE_COLUMN = 15 };

static bool is_ready(const ht_model *model) {
    return !ht_model_describe(model)->needs_base || base_encoder_is_cached(model);
}

static void append_types(buffer *out, const ht_model_info *info) {
    for (size_t i = 0; i < info->type_count; i++) {
        buffer_printf(out, "%s%s", i ? ", " : "", info->types[i]);
    }
}

static void append_state(buffer *out, const catalog_entry *entry) {
    const ht_model_info *info = ht_model_describe(entry->model);
    if (is_ready(entry->model)) {
        buffer_print(out, "Ready; needs no network");
    } else {
        buffer_printf(out, "Fetches %s (%s) on first use", info->base_id, prose_size((double)info->base_bytes).text);
    }
}

static const char *decoders_of(const ht_model_info *info) {
    if (info->has_htlinker && info->has_hit) {
        return "htlinker, hit, both";
    }
    if (info->has_htlinker) {
        return "htlinker";
    }
    return info->has_hit ? "hit" : "bio";
}

static void write_json(buffer *out, const catalog_entry *entry, const char *id) {
    const ht_model_info *info = ht_model_describe(entry->model);
    json_t *types = json_array();
    for (size_t i = 0; i < info->type_count; i++) {
        json_array_append_new(types, json_string(info->types[i]));
    }
    /* A folder's name need not be UTF-8, and is then null. */
    json_t *model =
        json_pack("{ss ss ss so? ss ss? sb so}", "name", info->name, "model", id, "description", info->description,
                  "folder", json_string(entry->folder.text), "decoder", decoder_name(info->default_decoder), "base",
                  info->base_id, "ready", is_ready(entry->model), "types", types);
    buffer_take_json(out, model);
    buffer_put(out, '\n');
}

static void write_summary(buffer *out, const catalog_entry *entry, const char *id) {
    (void)id;
    const ht_model_info *info = ht_model_describe(entry->model);
    buffer text = {0};
    buffer_printf(&text, "%s\nTypes: ", info->description);
    append_types(&text, info);
    buffer_put(&text, '\n');
    append_state(&text, entry);
    prose_item(out, info->name, VALUE_COLUMN, buffer_text(&text));
    buffer_put(out, '\n');
    buffer_free(&text);
}

static void write_details(buffer *out, const catalog_entry *entry, const char *id) {
    const ht_model_info *info = ht_model_describe(entry->model);
    const file_path card = path_of("%s/README.md", entry->folder.text);
    buffer types = {0}, state = {0};
    append_types(&types, info);
    append_state(&state, entry);
    prose_item(out, "model", VALUE_COLUMN, id);
    if (info->description && *info->description) {
        prose_item(out, "about", VALUE_COLUMN, info->description);
    }
    prose_item(out, "types", VALUE_COLUMN, buffer_text(&types));
    prose_itemf(out, "decoders", VALUE_COLUMN, "%s; by default %s", decoders_of(info),
                decoder_name(info->default_decoder));
    prose_itemf(out, "encoder", VALUE_COLUMN, "%d layer%s, %d wide, %d pieces a window%s%s", info->layers,
                prose_plural(info->layers), info->hidden, info->max_pieces, info->base_id ? "; adapters on " : "",
                info->base_id ? info->base_id : "");
    prose_item(out, "state", VALUE_COLUMN, buffer_text(&state));
    prose_item(out, "folder", VALUE_COLUMN, entry->folder.text);
    if (path_size(card.text) >= 0) {
        prose_item(out, "card", VALUE_COLUMN, card.text);
    }
    buffer_free(&types);
    buffer_free(&state);
}

typedef void writer(buffer *out, const catalog_entry *entry, const char *id);

static bool describe(const invocation *call, const char *name, writer *write_text, buffer *out, failure *error) {
    catalog_entry entry;
    if (!catalog_open(name, CATALOG_DESCRIBE, &entry, call->log, error)) {
        return false;
    }
    ht_error cause;
    const char *id = ht_model_id(entry.model, &cause);
    if (!id) {
        ht_model_free(entry.model);
        return fail_engine(error, &cause);
    }
    if (invocation_flag(call, "json")) {
        write_json(out, &entry, id);
    } else {
        write_text(out, &entry, id);
    }
    ht_model_free(entry.model);
    return true;
}

/* One damaged model does not hide the others. */
static bool list(const invocation *call, failure *error) {
    const file_path folder = catalog_folder();
    string_list names = catalog_names();
    buffer out = {0};
    bool ok = true;
    if (!names.count) {
        ok = fail(error, "the shipped models should be in %s, and none is", folder.text);
    }
    for (size_t i = 0; i < names.count; i++) {
        ok &= describe(call, path_of("%s/%s", folder.text, names.items[i]).text, write_summary, &out, error);
    }
    if (!invocation_flag(call, "json")) {
        prose_wrap(
            &out, 0,
            "Choose one with -m NAME. A folder of your own will do as well, and so will a tagger on the Hugging Face hub that is a BERT, RoBERTa, XLM-R, CamemBERT, DistilBERT or ELECTRA, such as dslim/bert-base-NER.");
    }
    string_list_free(&names);
    return output_finish(&out, error) && ok;
}

static bool show(const invocation *call, const char *name, failure *error) {
    buffer out = {0};
    if (!describe(call, name, write_details, &out, error)) {
        return false;
    }
    return output_finish(&out, error);
}

static bool pull(const invocation *call, const char *name, failure *error) {
    const char *folder = invocation_flag(call, "to");
    catalog_entry entry;
    if (!catalog_open(name, CATALOG_REFRESH, &entry, call->log, error)) {
        return false;
    }
    ht_error cause;
    const char *id = ht_model_id(entry.model, &cause);
    bool ok = true;
    if (!id) {
        ok = fail_engine(error, &cause);
    } else if (folder) {
        ok = export_model(&entry, folder, error);
    }
    if (ok) {
        log_info(call->log, "%s is ready, and needs no network: use -m %s", id, folder ? folder : name);
    }
    ht_model_free(entry.model);
    return ok;
}

static bool run_models(const invocation *call, failure *error) {
    const char *action = call->operand_count ? call->operands[0] : "list", *to = invocation_flag(call, "to");
    const bool lists = strcmp(action, "list") == 0, pulls = strcmp(action, "pull") == 0;
    if (!lists && !pulls && strcmp(action, "show") != 0) {
        return fail_usage(error, "models takes list, show NAME or pull NAME; not \"%s\"", action);
    }
    if (to && (!pulls || !*to)) {
        return fail_usage(error, "--to names a folder for `models pull NAME`");
    }
    if (lists && call->operand_count > 1) {
        return fail_usage(error, "models list takes no name; models show does");
    }
    if (lists) {
        return list(call, error);
    }
    /* So that `models pull -c FILE` fetches what that configuration will need. */
    const model_settings *settings = config_settings(call->config, &model_options);
    const char *name = config_is_set(call->config, "model.name") ? settings->name : "";
    if (call->operand_count == 2) {
        name = call->operands[1];
    }
    if (!*name) {
        return fail_usage(error, "models %s needs a name; `headtail models` lists the shipped ones", action);
    }
    if (pulls) {
        return pull(call, name, error);
    }
    return show(call, name, error);
}

const command models_command = {
    .name = "models",
    .summary = "List, describe and fetch models",
    .operands = "[list | show NAME | pull NAME]",
    .max_operands = 2,
    .description = "NAME is a shipped model, a folder, or an id on the Hugging Face hub. `pull` fetches now what the "
                   "model would fetch on first use.\n\n"
                   "Downloads are checked against their SHA-256 and kept in Hugging Face's own cache. HF_HOME, "
                   "HF_ENDPOINT, HF_TOKEN, HF_TOKEN_PATH, HF_HUB_OFFLINE and the proxy variables are honoured.",
    .examples = "headtail models\n"
                "headtail models show genia\n"
                "headtail models pull news --to /srv/models/news",
    .flags =
        (const command_flag[]){
            {"to", 0, "FOLDER", NULL, "With pull: copy the model there, with all that it needs to run offline"},
            {"json", 0, NULL, NULL, "With list and show: print a JSON object for each model"},
            {0},
        },
    .run = run_models,
};
