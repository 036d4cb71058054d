/* The engine's decoders and precisions, as users write and read them. */
#ifndef WORKER_BASE_ENGINE_NAMES_H
#define WORKER_BASE_ENGINE_NAMES_H

#include <headtail.h>

/* Those that can be asked for, by ht_decoder and ht_precision, and then NULL. */
extern const char *const decoder_choices[];
extern const char *const precision_choices[];

const char *decoder_name(ht_decoder decoder);
const char *precision_name(ht_precision precision);

#endif
