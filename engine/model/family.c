#include "engine/model/family.h"

#include <string.h>

static const ht_rename DISTILBERT_KEYS[] = {
    {"hidden_size", "dim"},
    {"intermediate_size", "hidden_dim"},
    {"num_hidden_layers", "n_layers"},
    {"num_attention_heads", "n_heads"},
    {"hidden_act", "activation"},
    {0},
};

static const ht_rename DISTILBERT_TENSORS[] = {
    {"encoder.layer.", "transformer.layer."},
    {"attention.self.query", "attention.q_lin"},
    {"attention.self.key", "attention.k_lin"},
    {"attention.self.value", "attention.v_lin"},
    {"attention.output.dense", "attention.out_lin"},
    {"attention.output.LayerNorm", "sa_layer_norm"},
    {"intermediate.dense", "ffn.lin1"},
    {"output.dense", "ffn.lin2"},
    {"output.LayerNorm", "output_layer_norm"},
    {0},
};

static const ht_encoder_family FAMILIES[] = {
    {"bert", "A flat BertForTokenClassification", "bert.", .has_token_types = true},
    {"roberta", "A flat RobertaForTokenClassification", "roberta.", .has_token_types = true,
     .positions_follow_padding = true},
    {"xlm-roberta", "A flat XLMRobertaForTokenClassification", "roberta.", .has_token_types = true,
     .positions_follow_padding = true},
    {"camembert", "A flat CamembertForTokenClassification", "roberta.", .has_token_types = true,
     .positions_follow_padding = true},
    {"distilbert", "A flat DistilBertForTokenClassification", "distilbert.", .config_keys = DISTILBERT_KEYS,
     .tensor_names = DISTILBERT_TENSORS},
    {"electra", "A flat ElectraForTokenClassification", "electra.", .has_token_types = true,
     .has_embedding_size = true},
};

const char HT_FAMILY_NAMES[] = "bert, roberta, xlm-roberta, camembert, distilbert and electra";

const ht_encoder_family *ht_encoder_family_find(const char *model_type) {
    for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; i++) {
        if (strcmp(FAMILIES[i].model_type, model_type) == 0) {
            return &FAMILIES[i];
        }
    }
    return NULL;
}
