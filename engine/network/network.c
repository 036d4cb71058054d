#include "engine/network/network.h"

#include "engine/base/error.h"
#include "engine/network/hit.h"
#include "engine/network/htlinker.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const ht_matrix *classifier;
    ht_buffer_id logits;
} flat_decoder;

typedef union {
    ht_htlinker htlinker;
    ht_hit hit;
    flat_decoder flat;
} decoder;

typedef struct {
    const ht_network *network;
    ht_slot *slot;
    ht_buffer **buffers;
} workspace;

struct ht_network {
    const ht_plan *plan;
    const ht_ops *ops;
    ht_backend *backend;
    ht_backend_info info;
    ht_bert bert;
    decoder decoders[HT_MAX_DECODERS];
    ht_buffer_plans buffers;
    workspace *workspaces; /* (slots) */
};

static void forward(ht_slot *slot, const workspace *space, bool everything) {
    const ht_network *network = space->network;
    ht_pass pass = {network->ops, slot, space->buffers};
    ht_bert_run(&network->bert, pass);
    for (int i = 0; i < network->plan->count; i++) {
        const ht_planned_decoder *planned = &network->plan->decoders[i];
        const decoder *loaded = &network->decoders[i];
        ht_selection selection = everything ? (ht_selection){(uint8_t)i, -INFINITY, -INFINITY} : planned->selection;
        if (planned->config->kind == HT_DECODER_HTLINKER) {
            ht_htlinker_run(&loaded->htlinker, pass, selection);
        } else if (planned->config->kind == HT_DECODER_HIT) {
            ht_hit_run(&loaded->hit, pass, selection, everything);
        } else {
            ht_buffer *logits = pass.buffers[loaded->flat.logits]; /* (words, labels) */
            pass.ops->linear(slot, logits, pass.buffers[network->bert.words.buffer], loaded->flat.classifier,
                             HT_ACTIVATION_NONE);
            pass.ops->label_words(slot, logits, selection);
        }
    }
}

static void find_likely_spans(ht_slot *slot, const void *context) {
    forward(slot, context, false);
}

static void score_every_span(ht_slot *slot, const void *context) {
    forward(slot, context, true);
}

static void load_decoder(decoder *loaded, ht_loader *loader, const ht_decoder_config *config, ht_word_states words) {
    if (config->kind == HT_DECODER_HTLINKER) {
        ht_htlinker_load(&loaded->htlinker, loader, config, words);
    } else if (config->kind == HT_DECODER_HIT) {
        ht_hit_load(&loaded->hit, loader, config, words);
    } else {
        ht_loader_enter(loader, "%s", "");
        loaded->flat.classifier =
            ht_load_matrix(loader, "classifier", config->type_count, words.width, HT_MATRIX_PRECISE);
        loaded->flat.logits = ht_plan_buffer(loader, HT_ROWS_WORDS, config->type_count, HT_READ_AS_LOGITS);
    }
}

static bool fail_with(const ht_fault *fault, ht_error *error) {
    return ht_fail(error, fault->out_of_memory ? HT_ERROR_MEMORY : HT_ERROR_DEVICE, "%s", fault->message);
}

static bool load_weights(ht_network *network, ht_error *error) {
    ht_loader loader = {
        .model = network->plan->model,
        .ops = network->ops,
        .backend = network->backend,
        .buffers = &network->buffers,
        .error = error,
    };
    ht_bert_load(&network->bert, &loader);
    for (int i = 0; i < network->plan->count; i++) {
        load_decoder(&network->decoders[i], &loader, network->plan->decoders[i].config, network->bert.words);
    }
    ht_loader_release(&loader);
    free(loader.held.items);
    if (loader.failed && loader.fault.out_of_memory) {
        return fail_with(&loader.fault, error);
    }
    return !loader.failed;
}

static bool make_workspace(ht_network *network, workspace *space, ht_error *error) {
    ht_fault fault = {0};
    space->network = network;
    space->buffers = calloc(network->buffers.count, sizeof *space->buffers);
    if (!space->buffers) {
        return ht_fail_memory(error);
    }
    space->slot = network->ops->new_slot(network->backend, &fault);
    if (!space->slot) {
        return fail_with(&fault, error);
    }
    for (size_t i = 0; i < network->buffers.count; i++) {
        ht_buffer_plan plan = network->buffers.items[i];
        space->buffers[i] = network->ops->new_buffer(space->slot, plan.rows, plan.columns, plan.readers, &fault);
        if (!space->buffers[i]) {
            return fail_with(&fault, error);
        }
    }
    return true;
}

static bool build(ht_network *network, ht_backend_options options, ht_error *error) {
    options.hidden = network->plan->model->info.hidden;
    options.max_sentence = network->plan->model->info.max_pieces;
    ht_fault fault = {0};
    network->backend = network->ops->open(&options, &network->info, &fault);
    if (!network->backend) {
        return fail_with(&fault, error);
    }
    network->workspaces = calloc(network->info.slots, sizeof *network->workspaces);
    if (!network->workspaces) {
        return ht_fail_memory(error);
    }
    if (!load_weights(network, error)) {
        return false;
    }
    for (int i = 0; i < network->info.slots; i++) {
        if (!make_workspace(network, &network->workspaces[i], error)) {
            return false;
        }
    }
    return true;
}

ht_network *ht_network_new(const ht_plan *plan, const ht_ops *ops, ht_backend_options options, ht_error *error) {
    ht_network *network = calloc(1, sizeof *network);
    if (!network) {
        ht_set_no_memory(error);
        return NULL;
    }
    network->plan = plan;
    network->ops = ops;
    if (!build(network, options, error)) {
        ht_network_free(network);
        return NULL;
    }
    return network;
}

void ht_network_free(ht_network *network) {
    if (!network) {
        return;
    }
    if (network->backend) {
        network->ops->close(network->backend);
    }
    for (int i = 0; network->workspaces && i < network->info.slots; i++) {
        free(network->workspaces[i].buffers);
    }
    ht_disk_table_close(network->bert.pieces_on_disk);
    free(network->workspaces);
    free(network->buffers.items);
    free(network);
}

const ht_backend_info *ht_network_describe(const ht_network *network) {
    return &network->info;
}

bool ht_network_run(ht_network *network, int slot, const ht_batch *batch, bool everything, ht_outcome *outcome,
                    ht_error *error) {
    const workspace *space = &network->workspaces[slot];
    ht_fault fault = {0};
    network->ops->submit(space->slot, batch, everything ? score_every_span : find_likely_spans, space);
    if (!network->ops->wait(space->slot, outcome, &fault)) {
        return ht_fail(error, HT_ERROR_DEVICE, "%s has failed: %s", network->info.name, fault.message);
    }
    if (network->bert.pieces_on_disk) {
        return ht_disk_table_check(network->bert.pieces_on_disk, error);
    }
    return true;
}
