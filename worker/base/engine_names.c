#include "worker/base/engine_names.h"

const char *const decoder_choices[] = {"auto", "htlinker", "hit", "both", NULL};
const char *const precision_choices[] = {"auto", "fp32", "bf16", "fp16", "int8", NULL};

const char *decoder_name(ht_decoder decoder) {
    return decoder == HT_DECODER_BIO ? "bio" : decoder_choices[decoder];
}

const char *precision_name(ht_precision precision) {
    return precision_choices[precision];
}
