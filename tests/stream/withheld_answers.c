/* Preloaded into a worker. While the file named by HT_TEST_WITHHELD exists, its requests for a topic's metadata time
 * out, and each adds a byte to that file. Fetching goes on. */
#include <dlfcn.h>
#include <fcntl.h>
#include <librdkafka/rdkafka.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((visibility("default"))) rd_kafka_resp_err_t rd_kafka_metadata(rd_kafka_t *rk, int all_topics,
                                                                             rd_kafka_topic_t *only_rkt,
                                                                             const struct rd_kafka_metadata **metadatap,
                                                                             int timeout_ms) {
    const char *path = getenv("HT_TEST_WITHHELD");
    const int file = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file >= 0) {
        if (write(file, ".", 1) != 1) {
            abort();
        }
        close(file);
        return RD_KAFKA_RESP_ERR__TIMED_OUT;
    }
    const void *symbol = dlsym(RTLD_NEXT, "rd_kafka_metadata");
    __typeof__(rd_kafka_metadata) *real;
    memcpy((void *)&real, (const void *)&symbol, sizeof real);
    return real(rk, all_topics, only_rkt, metadatap, timeout_ms);
}
