/* Preloaded into a worker. While the file named by HT_TEST_STUCK exists, a call that sends a transaction's offsets
 * never returns. */
#include <dlfcn.h>
#include <librdkafka/rdkafka.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((visibility("default"))) rd_kafka_error_t *
rd_kafka_send_offsets_to_transaction(rd_kafka_t *rk, const rd_kafka_topic_partition_list_t *offsets,
                                     const rd_kafka_consumer_group_metadata_t *cgmetadata, int timeout_ms) {
    const char *path = getenv("HT_TEST_STUCK");
    if (path && access(path, F_OK) == 0) {
        for (;;) {
            pause();
        }
    }
    const void *symbol = dlsym(RTLD_NEXT, "rd_kafka_send_offsets_to_transaction");
    __typeof__(rd_kafka_send_offsets_to_transaction) *real;
    memcpy((void *)&real, (const void *)&symbol, sizeof real);
    return real(rk, offsets, cgmetadata, timeout_ms);
}
