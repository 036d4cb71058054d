/* Text for the demo, written for it. The news is made up. */
#ifndef WORKER_CLI_SAMPLES_H
#define WORKER_CLI_SAMPLES_H

#include <headtail.h>

/* Texts of the kind that this model knows, ending with NULL. */
const char *const *samples_for(const ht_model_info *model);

/* As CSV: some of what the samples mention. */
extern const char sample_dictionary[], sample_watch_list[];

#endif
