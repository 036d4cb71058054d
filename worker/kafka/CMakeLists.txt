pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET GLOBAL rdkafka)

add_library(worker_kafka STATIC
  input_message.c
  client/client.c client/kafka_errors.c client/oauth_token.c client/settings.c client/topics.c
  consumer/consumer.c consumer/fetch.c consumer/offset_tracker.c consumer/offsets.c consumer/topic_reader.c
  producer/output_message.c producer/producer.c producer/topic_writer.c producer/transactor.c
  session/commits.c session/fail_fast.c session/dispatch.c session/session.c session/supervisor.c)
target_link_libraries(worker_kafka PUBLIC worker_http worker_tagging PkgConfig::RDKAFKA PRIVATE PkgConfig::JANSSON)
