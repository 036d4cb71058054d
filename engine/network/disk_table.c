#include "engine/network/disk_table.h"

#include "engine/base/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct ht_disk_table {
    ht_tensor_reader *reader;
    int columns;
    struct timespec modified; /* The file's time when it was opened. */
    pthread_mutex_t lock;
    ht_error failure; /* Its status is HT_OK until a read fails. */
};

/* Zero if it is not known. */
static struct timespec modified_time(const ht_file *file) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) {
        return (struct timespec){0};
    }
    return status.st_mtim;
}

ht_disk_table *ht_disk_table_open(const ht_model *model, const char *name, ht_shape shape, ht_error *error) {
    ht_disk_table *table = calloc(1, sizeof *table);
    if (!table) {
        ht_set_no_memory(error);
        return NULL;
    }
    table->reader = ht_tensor_open(model, name, shape, error);
    if (!table->reader) {
        free(table);
        return NULL;
    }
    table->columns = shape.columns;
    table->modified = modified_time(ht_tensor_file(table->reader));
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

void ht_disk_table_close(ht_disk_table *table) {
    if (table) {
        ht_tensor_close(table->reader);
        pthread_mutex_destroy(&table->lock);
        free(table);
    }
}

void ht_disk_table_read(void *context, int row, float *out) {
    ht_disk_table *table = context;
    ht_error error;
    if (ht_tensor_read_rows(table->reader, row, 1, out, &error)) {
        return;
    }
    memset(out, 0, table->columns * sizeof *out);
    pthread_mutex_lock(&table->lock);
    table->failure = error;
    pthread_mutex_unlock(&table->lock);
}

/* The errors are the device's, because no record is at fault and the engine cannot go on. */
bool ht_disk_table_check(ht_disk_table *table, ht_error *error) {
    const ht_file *file = ht_tensor_file(table->reader);
    struct timespec now = modified_time(file);
    if (now.tv_sec != table->modified.tv_sec || now.tv_nsec != table->modified.tv_nsec) {
        return ht_fail(error, HT_ERROR_DEVICE, "%s: it was changed while the model was in use", file->path.text);
    }
    pthread_mutex_lock(&table->lock);
    bool failed = table->failure.status != HT_OK;
    if (failed) {
        ht_set_error(error, HT_ERROR_DEVICE, "%s", table->failure.message);
    }
    pthread_mutex_unlock(&table->lock);
    return !failed;
}
