/* Prints the nested entities of a text:  tag MODEL_FOLDER "The IL-2 gene is active in human T cells." */
#include <headtail.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s MODEL_FOLDER TEXT\n", argv[0]);
        return 2;
    }
    ht_error error;
    ht_model *model = ht_model_open(argv[1], &error);
    ht_engine *engine = model ? ht_engine_new(model, &(ht_engine_options){0}, &error) : NULL;
    ht_string text = {argv[2], strlen(argv[2])};
    ht_result *result = engine ? ht_engine_tag(engine, &(ht_record){.parts = &text, .part_count = 1}, &error) : NULL;
    int status = result ? 0 : 1;
    if (!result) {
        fprintf(stderr, "%s\n", error.message);
    }
    for (size_t i = 0; result && i < result->entity_count; i++) {
        const ht_entity *entity = &result->entities[i];
        printf("%*s%.*s (%s, %.2f)\n", 2 * (int)entity->depth, "", (int)entity->name.length, entity->name.data,
               entity->type, entity->score);
    }
    ht_result_free(result);
    ht_engine_free(engine);
    ht_model_free(model);
    return status;
}
