/* Prints the nested entities of a text:  tag MODEL_FOLDER "The IL-2 gene is active in human T cells." */
#include <headtail.h>
#include <stdio.h>
#include <string.h>

static bool print_entities(ht_engine *engine, const char *text, ht_error *error) {
    ht_string field = {text, strlen(text)};
    ht_result *result = ht_engine_tag(engine, &(ht_record){.parts = &field, .part_count = 1}, error);
    if (!result) {
        return false;
    }
    for (size_t i = 0; i < result->entity_count; i++) {
        const ht_entity *entity = ht_result_entity(result, i);
        printf("%*s%.*s (%s, %.2f)\n", 2 * (int)entity->depth, "", (int)entity->name.length, entity->name.data,
               entity->type, entity->score);
    }
    ht_result_free(result);
    return true;
}

static bool run_model(ht_model *model, const char *text, ht_error *error) {
    ht_engine_config config = {.size = sizeof config, .options.device = "auto", .cache_bytes = 32 << 20};
    ht_engine *engine = ht_engine_new_with(model, &config, error);
    if (!engine) {
        return false;
    }
    bool printed = print_entities(engine, text, error);
    ht_engine_free(engine);
    return printed;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s MODEL_FOLDER TEXT\n", argv[0]);
        return 2;
    }
    ht_error error;
    ht_model *model = ht_model_open(argv[1], &error);
    if (!model || !run_model(model, argv[2], &error)) {
        fprintf(stderr, "%s\n", error.message);
        ht_model_free(model);
        return 1;
    }
    ht_model_free(model);
    return 0;
}
