pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET GLOBAL rdkafka)

add_library(worker_kafka STATIC
  input_message.c offset_tracker.c
  client/admin_request.c client/client.c client/commit_metadata.c client/kafka_errors.c client/oauth_token.c
  client/outage.c client/properties.c client/settings.c client/topic_id.c client/topics.c
  consumer/assignment_check.c consumer/clients.c consumer/consumer.c consumer/fetch.c consumer/group_offsets.c
  consumer/log_sample.c consumer/offsets.c consumer/positions.c consumer/prefetch.c
  consumer/topic_identity.c consumer/topic_reader.c
  producer/output_message.c producer/producer.c producer/size_limits.c producer/topic_writer.c
  producer/transactional_id.c producer/transactor.c
  session/budgets.c session/commits.c session/delivery.c session/dispatch.c session/drain.c session/fail_fast.c
  session/schema_denial.c session/session.c session/state.c session/supervisor.c session/worker.c)
target_link_libraries(worker_kafka PUBLIC worker_http worker_tagging PkgConfig::RDKAFKA)
