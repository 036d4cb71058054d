/* An embedding table that stays in its file. XLM-R's has 250,000 rows and is most of the model, yet a batch needs a few
 * hundred of them, and reading one costs far less than the layers spend on its piece. */
#ifndef HT_ENGINE_NETWORK_DISK_TABLE_H
#define HT_ENGINE_NETWORK_DISK_TABLE_H

#include "engine/model/tensors.h"

typedef struct ht_disk_table ht_disk_table;

ht_disk_table *ht_disk_table_open(const ht_model *model, const char *name, ht_shape shape, ht_error *error);
void ht_disk_table_close(ht_disk_table *table);

/* A back end's ht_row_reader. A row that cannot be read is zeros, and fails every later check. */
void ht_disk_table_read(void *context, int row, float *out);

/* After a batch: whether every row so far was read, from a file that has not been changed. */
bool ht_disk_table_check(ht_disk_table *table, ht_error *error);

#endif
