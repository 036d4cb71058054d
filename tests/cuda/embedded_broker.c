/* embedded_broker PARTITIONS TOPIC...: librdkafka's own broker, which `headtail demo` uses too, for a machine that has
 * no Kafka. It prints its address, and serves until its standard input ends. */
#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <stdlib.h>

/* It needs rdkafka.h before it. */
#include <librdkafka/rdkafka_mock.h>

static int serve(rd_kafka_mock_cluster_t *broker, int partitions, char **topics) {
    for (; *topics; topics++) {
        rd_kafka_resp_err_t error = rd_kafka_mock_topic_create(broker, *topics, partitions, 1);
        if (error) {
            fprintf(stderr, "error: cannot create the topic %s: %s\n", *topics, rd_kafka_err2str(error));
            return 1;
        }
    }
    puts(rd_kafka_mock_cluster_bootstraps(broker));
    fflush(stdout);
    while (getchar() != EOF) {
    }
    return 0;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: embedded_broker PARTITIONS TOPIC...\n", stderr);
        return 2;
    }
    char reason[256] = "";
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "log_level", "0", NULL, 0);
    rd_kafka_t *client = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (!client) {
        fprintf(stderr, "error: %s\n", reason);
        rd_kafka_conf_destroy(conf);
        return 1;
    }
    int status = 1;
    rd_kafka_mock_cluster_t *broker = rd_kafka_mock_cluster_new(client, 1);
    if (broker) {
        status = serve(broker, (int)strtol(argv[1], NULL, 10), argv + 2);
        rd_kafka_mock_cluster_destroy(broker);
    } else {
        fputs("error: cannot start the embedded broker on 127.0.0.1\n", stderr);
    }
    rd_kafka_destroy(client);
    return status;
}
