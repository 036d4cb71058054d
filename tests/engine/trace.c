/* Prints the fp32 logits of every span, for comparing with PyTorch:  engine_trace FOLDER DEVICE SENTENCE... */
#include <headtail.h>
#include <stdio.h>
#include <string.h>

static bool print_traces(ht_engine *engine, int number, const char *sentence, ht_error *error) {
    ht_record record = {
        .parts = &(ht_string){sentence, strlen(sentence)}, .part_count = 1, .tokens = true, .trace = true};
    ht_result *result = ht_engine_tag(engine, &record, error);
    if (!result) {
        return false;
    }
    for (const ht_trace *trace = result->traces; trace < result->traces + result->trace_count; trace++) {
        printf("%d %s %u %u %s %.7g %.7g %d\n", number, trace->decoder, trace->head, trace->tail, trace->type,
               trace->gate_logit, trace->logit, trace->connected);
    }
    ht_result_free(result);
    return true;
}

int main(int argc, char **argv) {
    ht_error error = {.message = "usage: engine_trace FOLDER DEVICE SENTENCE..."};
    ht_model *model = argc > 2 ? ht_model_open(argv[1], &error) : NULL;
    ht_engine *engine = NULL;
    if (model) {
        const ht_model_info *info = ht_model_describe(model);
        ht_decoder decoder = info->has_hit && info->has_htlinker ? HT_DECODER_BOTH : HT_DECODER_AUTO;
        ht_engine_options options = {.device = argv[2], .precision = HT_PRECISION_FP32, .decoder = decoder};
        engine = ht_engine_new(model, &options, &error);
    }
    bool fine = engine != NULL;
    for (int i = 3; fine && i < argc; i++) {
        fine = print_traces(engine, i - 3, argv[i], &error);
    }
    if (!fine) {
        fprintf(stderr, "%s\n", error.message);
    }
    ht_engine_free(engine);
    ht_model_free(model);
    return !fine;
}
