/* A few of BERT's channels are far larger than the rest, which int8 cannot bear. So a layer norm may come with a
 * `smooth` vector: its output is divided by that, and whatever reads the output multiplies it back, a matrix in its
 * columns and a residual through its `carry`. All of that happens here, as the weights load. */
#include "engine/network/bert.h"

#include <stdlib.h>
#include <string.h>

enum { STATE_READERS = HT_READ_BY_PRODUCT | HT_READ_AS_VALUES };

/* A larger table of pieces stays on disk if the back end allows it. */
enum { MOST_ROWS_IN_MEMORY = 1 << 17 };

typedef struct {
    ht_loader *loader;
    int hidden;
    float *smooth; /* (width of the norm): what the latest norm's output is divided by */
} builder;

static ht_norm load_norm(builder *build, const char *name, int width, bool may_smooth) {
    ht_loader *loader = build->loader;
    ht_linear norm = ht_read_linear(loader, name, width, 1);
    char smooth_name[64];
    snprintf(smooth_name, sizeof smooth_name, "%s.smooth", name);
    const float *smooth = NULL;
    if (may_smooth && ht_loader_has(loader, smooth_name)) {
        smooth = ht_read_floats(loader, smooth_name, width, 1);
    } else {
        smooth = ht_fill_floats(loader, width, 1);
    }
    for (int c = 0; !loader->failed && c < width; c++) {
        if (smooth[c] <= 0) {
            ht_loader_refuse(loader, smooth_name, "must be positive");
            break;
        }
        build->smooth[c] = smooth[c];
        norm.weights[c] /= smooth[c];
        norm.bias[c] /= smooth[c];
    }
    return ht_put_norm(loader, norm.weights, norm.bias, width);
}

static ht_matrix *put_reader_of_norm(builder *build, ht_linear linear) {
    int width = linear.shape.columns;
    for (int r = 0; !build->loader->failed && r < linear.shape.rows; r++) {
        float *row = linear.weights + (size_t)r * width;
        for (int c = 0; c < width; c++) {
            row[c] *= build->smooth[c];
        }
    }
    return ht_put_matrix(build->loader, linear, HT_MATRIX_FAST);
}

static ht_linear read_qkv(ht_loader *loader, int hidden) {
    const char *const names[] = {"attention.self.query", "attention.self.key", "attention.self.value"};
    ht_linear parts[3];
    for (int i = 0; i < 3; i++) {
        parts[i] = ht_read_linear(loader, names[i], hidden, hidden);
    }
    size_t size = (size_t)hidden * hidden;
    ht_linear qkv = {.shape = {3 * hidden, hidden}};
    qkv.weights = ht_fill_floats(loader, 3 * size, 0);
    qkv.bias = ht_fill_floats(loader, 3 * (size_t)hidden, 0);
    for (size_t i = 0; !loader->failed && i < 3; i++) {
        memcpy(qkv.weights + i * size, parts[i].weights, size * sizeof(float));
        memcpy(qkv.bias + i * hidden, parts[i].bias, hidden * sizeof(float));
    }
    return qkv;
}

static void load_pieces(ht_bert *bert, ht_loader *loader) {
    ht_shape shape = {loader->model->encoder.vocabulary, loader->model->encoder.embedding_size};
    if (shape.rows > MOST_ROWS_IN_MEMORY && loader->ops->new_lazy_table) {
        bert->pieces = ht_load_lazy_table(loader, "word_embeddings.weight", shape, &bert->pieces_on_disk);
        return;
    }
    const float *pieces = ht_read_floats(loader, "word_embeddings.weight", shape.rows, shape.columns);
    bert->pieces = ht_put_table(loader, pieces, shape.rows, shape.columns);
    ht_loader_release(loader);
}

static void load_positions(ht_bert *bert, ht_loader *loader) {
    const ht_encoder_config *config = &loader->model->encoder;
    int width = config->embedding_size;
    /* Every piece is of token type 0, so that row goes into the positions. */
    const float *types = NULL;
    if (config->family->has_token_types) {
        int type_count = ht_loader_shape(loader, "token_type_embeddings.weight").rows;
        types = ht_read_floats(loader, "token_type_embeddings.weight", type_count, width);
    }
    float *positions = ht_read_floats(loader, "position_embeddings.weight", config->positions, width);
    if (loader->failed) {
        return;
    }
    positions += (size_t)config->first_position * width;
    int rows = loader->model->info.max_pieces;
    for (size_t i = 0; types && i < (size_t)rows * width; i++) {
        positions[i] += types[i % width];
    }
    bert->positions = ht_put_table(loader, positions, rows, width);
}

static void load_embeddings(ht_bert *bert, builder *build, bool may_smooth) {
    ht_loader *loader = build->loader;
    int width = loader->model->encoder.embedding_size;
    bool projects = width != build->hidden;
    ht_loader_enter(loader, "embeddings.");
    load_pieces(bert, loader);
    load_positions(bert, loader);
    bert->embedding_norm = load_norm(build, "LayerNorm", width, may_smooth || projects);
    if (projects) {
        ht_loader_enter(loader, "%s", "");
        bert->embedding_projection =
            put_reader_of_norm(build, ht_read_linear(loader, "embeddings_project", build->hidden, width));
        for (int c = 0; c < build->hidden; c++) {
            build->smooth[c] = 1;
        }
    }
    ht_loader_release(loader);
}

static void load_layer(ht_bert_layer *layer, builder *build, bool may_smooth_output) {
    ht_loader *loader = build->loader;
    int hidden = build->hidden;
    int intermediate = loader->model->info.intermediate;
    layer->qkv = put_reader_of_norm(build, read_qkv(loader, hidden));
    layer->attention_output = ht_load_matrix(loader, "attention.output.dense", hidden, hidden, HT_MATRIX_FAST);
    layer->attention_carry = ht_put_vector(loader, build->smooth, hidden);
    layer->attention_norm = load_norm(build, "attention.output.LayerNorm", hidden, true);
    ht_loader_release(loader);

    layer->intermediate = put_reader_of_norm(build, ht_read_linear(loader, "intermediate.dense", intermediate, hidden));
    layer->output = ht_load_matrix(loader, "output.dense", hidden, intermediate, HT_MATRIX_FAST);
    layer->output_carry = ht_put_vector(loader, build->smooth, hidden);
    layer->output_norm = load_norm(build, "output.LayerNorm", hidden, may_smooth_output);
    ht_loader_release(loader);
}

static void plan_buffers(ht_bert *bert, ht_loader *loader) {
    const ht_model_info *info = &loader->model->info;
    bert->state = ht_plan_buffer(loader, HT_ROWS_PIECES, info->hidden, STATE_READERS);
    bert->embedded = bert->state;
    if (bert->embedding_projection) {
        bert->embedded = ht_plan_buffer(loader, HT_ROWS_PIECES, loader->model->encoder.embedding_size, STATE_READERS);
    }
    if (bert->layer_count > 0) {
        bert->qkv = ht_plan_buffer(loader, HT_ROWS_PIECES, 3 * info->hidden, HT_READ_AS_VALUES);
        bert->context = ht_plan_buffer(loader, HT_ROWS_PIECES, info->hidden, HT_READ_BY_PRODUCT);
        bert->expanded = ht_plan_buffer(loader, HT_ROWS_PIECES, info->intermediate, HT_READ_BY_PRODUCT);
    }
    bert->words.buffer = ht_plan_buffer(loader, HT_ROWS_WORDS, bert->words.width, STATE_READERS);
    bert->pooled = bert->words.buffer;
    if (bert->projection) {
        bert->pooled = ht_plan_buffer(loader, HT_ROWS_WORDS, info->hidden, HT_READ_BY_PRODUCT);
    }
}

void ht_bert_load(ht_bert *bert, ht_loader *loader) {
    const ht_model *model = loader->model;
    size_t widest =
        model->info.hidden > model->encoder.embedding_size ? model->info.hidden : model->encoder.embedding_size;
    builder build = {loader, model->info.hidden, calloc(widest, sizeof(float))};
    if (!build.smooth) {
        ht_loader_run_out_of_memory(loader);
        return;
    }
    bert->layer_count = model->info.layers;
    bert->heads = model->encoder.heads;
    bert->pooling = model->description ? HT_POOL_MEAN : HT_POOL_FIRST;
    bert->words.width = build.hidden;

    /* Without a projection the last norm's readers are the decoders, so it stays as it is. */
    bool projects = model->description && ht_tensor_exists(model, "projection.weight");
    load_embeddings(bert, &build, projects || bert->layer_count > 0);
    for (int i = 0; i < bert->layer_count; i++) {
        ht_loader_enter(loader, "encoder.layer.%d.", i);
        load_layer(&bert->layers[i], &build, projects || i + 1 < bert->layer_count);
    }
    if (projects) {
        ht_loader_enter(loader, "%s", "");
        int width = bert->words.width = ht_loader_shape(loader, "projection.weight").rows;
        bert->projection = put_reader_of_norm(&build, ht_read_linear(loader, "projection", width, build.hidden));
    }
    plan_buffers(bert, loader);
    free(build.smooth);
}

void ht_bert_run(const ht_bert *bert, ht_pass pass) {
    const ht_ops *ops = pass.ops;
    ht_slot *slot = pass.slot;
    ht_buffer *state = pass.buffers[bert->state]; /* (pieces, hidden) */

    ops->embed(slot, pass.buffers[bert->embedded], bert->pieces, bert->positions, bert->embedding_norm);
    if (bert->embedding_projection) {
        ops->linear(slot, state, pass.buffers[bert->embedded], bert->embedding_projection, HT_ACTIVATION_NONE);
    }
    for (const ht_bert_layer *layer = bert->layers; layer < bert->layers + bert->layer_count; layer++) {
        ht_buffer *qkv = pass.buffers[bert->qkv];           /* (pieces, 3 × hidden) */
        ht_buffer *context = pass.buffers[bert->context];   /* (pieces, hidden) */
        ht_buffer *expanded = pass.buffers[bert->expanded]; /* (pieces, intermediate) */

        ops->linear(slot, qkv, state, layer->qkv, HT_ACTIVATION_NONE);
        ops->attention(slot, context, qkv, bert->heads);
        ops->linear_add_norm(slot, state, context, layer->attention_output, state, layer->attention_carry,
                             layer->attention_norm);
        ops->linear(slot, expanded, state, layer->intermediate, HT_ACTIVATION_GELU);
        ops->linear_add_norm(slot, state, expanded, layer->output, state, layer->output_carry, layer->output_norm);
    }
    ops->pool_words(slot, pass.buffers[bert->pooled], state, bert->pooling);
    if (bert->projection) {
        ops->linear(slot, pass.buffers[bert->words.buffer], pass.buffers[bert->pooled], bert->projection,
                    HT_ACTIVATION_GELU);
    }
}
