/* Every struct and constant of release 0.1.0. This is compiled twice: on that release's header and on today's. */
#include "tests/unit/engine/layouts.h"

#include <headtail.h>

/* clang-format off */
#define SIZE(type) {#type, 0, sizeof(type)}
#define FIELD(type, field) {#type "." #field, offsetof(type, field), sizeof(__typeof__(((type *)0)->field))}
#define VALUE(constant) {#constant, constant, 0}

const layout LAYOUTS[] = {
    SIZE(ht_error), FIELD(ht_error, status), FIELD(ht_error, message), SIZE(ht_model_info), FIELD(ht_model_info, name),
    FIELD(ht_model_info, description), FIELD(ht_model_info, types), FIELD(ht_model_info, type_count),
    FIELD(ht_model_info, has_htlinker), FIELD(ht_model_info, has_hit), FIELD(ht_model_info, default_decoder),
    FIELD(ht_model_info, layers), FIELD(ht_model_info, hidden), FIELD(ht_model_info, intermediate),
    FIELD(ht_model_info, max_pieces), FIELD(ht_model_info, base_id), FIELD(ht_model_info, base_revision),
    FIELD(ht_model_info, base_sha256), FIELD(ht_model_info, base_bytes), FIELD(ht_model_info, needs_base),
    SIZE(ht_string), FIELD(ht_string, data), FIELD(ht_string, length), SIZE(ht_record), FIELD(ht_record, parts),
    FIELD(ht_record, part_count), FIELD(ht_record, tokens), FIELD(ht_record, offsets), FIELD(ht_record, markup),
    FIELD(ht_record, newlines), FIELD(ht_record, max_result_bytes), FIELD(ht_record, entity_bytes),
    FIELD(ht_record, trace), FIELD(ht_record, context), SIZE(ht_entity), FIELD(ht_entity, type), FIELD(ht_entity, text),
    FIELD(ht_entity, name), FIELD(ht_entity, field), FIELD(ht_entity, start), FIELD(ht_entity, end),
    FIELD(ht_entity, byte_start), FIELD(ht_entity, byte_end), FIELD(ht_entity, token_start),
    FIELD(ht_entity, token_end), FIELD(ht_entity, sentence), FIELD(ht_entity, score), FIELD(ht_entity, parent),
    FIELD(ht_entity, depth), SIZE(ht_sentence), FIELD(ht_sentence, field), FIELD(ht_sentence, start),
    FIELD(ht_sentence, end), SIZE(ht_trace), FIELD(ht_trace, decoder), FIELD(ht_trace, kind), FIELD(ht_trace, type),
    FIELD(ht_trace, field), FIELD(ht_trace, sentence), FIELD(ht_trace, head), FIELD(ht_trace, tail),
    FIELD(ht_trace, byte_start), FIELD(ht_trace, byte_end), FIELD(ht_trace, gate_logit), FIELD(ht_trace, logit),
    FIELD(ht_trace, score), FIELD(ht_trace, gate_open), FIELD(ht_trace, connected), FIELD(ht_trace, above_threshold),
    SIZE(ht_result), FIELD(ht_result, context), FIELD(ht_result, lane), FIELD(ht_result, error),
    FIELD(ht_result, fields), FIELD(ht_result, field_count), FIELD(ht_result, entities), FIELD(ht_result, entity_count),
    FIELD(ht_result, sentences), FIELD(ht_result, sentence_count), FIELD(ht_result, traces),
    FIELD(ht_result, trace_count), SIZE(ht_engine_options), FIELD(ht_engine_options, device),
    FIELD(ht_engine_options, precision), FIELD(ht_engine_options, decoder), FIELD(ht_engine_options, threads),
    FIELD(ht_engine_options, batch_pieces), FIELD(ht_engine_options, threshold), FIELD(ht_engine_options, min_score),
    FIELD(ht_engine_options, types), FIELD(ht_engine_options, type_count), FIELD(ht_engine_options, module),
    SIZE(ht_engine_info), FIELD(ht_engine_info, model), FIELD(ht_engine_info, device), FIELD(ht_engine_info, reason),
    FIELD(ht_engine_info, gpu), FIELD(ht_engine_info, precision), FIELD(ht_engine_info, decoder),
    FIELD(ht_engine_info, threads), FIELD(ht_engine_info, batch_pieces), SIZE(ht_engine_stats),
    FIELD(ht_engine_stats, records), FIELD(ht_engine_stats, sentences), FIELD(ht_engine_stats, pieces),
    FIELD(ht_engine_stats, batches), FIELD(ht_engine_stats, pending), FIELD(ht_engine_stats, prepare_seconds),
    FIELD(ht_engine_stats, model_seconds), FIELD(ht_engine_stats, nest_seconds), VALUE(HT_OK), VALUE(HT_ERROR_USAGE),
    VALUE(HT_ERROR_MODEL), VALUE(HT_ERROR_DEVICE), VALUE(HT_ERROR_MEMORY), VALUE(HT_ERROR_ENCODING),
    VALUE(HT_ERROR_TOO_LARGE), VALUE(HT_ERROR_NUMERIC), VALUE(HT_ERROR_CANCELLED), VALUE(HT_DECODER_AUTO),
    VALUE(HT_DECODER_HTLINKER), VALUE(HT_DECODER_HIT), VALUE(HT_DECODER_BOTH), VALUE(HT_DECODER_BIO),
    VALUE(HT_OFFSETS_CODEPOINTS), VALUE(HT_OFFSETS_UTF8), VALUE(HT_OFFSETS_UTF16), VALUE(HT_MARKUP_NONE),
    VALUE(HT_MARKUP_HTML), VALUE(HT_NEWLINES_WRAP), VALUE(HT_NEWLINES_BREAK), VALUE(HT_PRECISION_AUTO),
    VALUE(HT_PRECISION_FP32), VALUE(HT_PRECISION_BF16), VALUE(HT_PRECISION_FP16), VALUE(HT_PRECISION_INT8),
    {0},
};
