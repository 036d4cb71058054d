# What does no I/O, for the property tests.
add_library(worker_ledger STATIC guard.c ledger.c)
target_link_libraries(worker_ledger PUBLIC worker_records)

add_library(worker_stream STATIC
  advice.c browser.c client.c commits.c crew.c envelope.c feeder.c fetch.c flow.c intake.c job.c offsets.c outlet.c
  schemas.c settings.c stream.c supervisor.c token.c topics.c transactor.c waker.c
  commands/check.c commands/consume.c commands/demo.c commands/preview.c commands/produce.c commands/run.c
  commands/samples.c)
target_link_libraries(worker_stream
  PUBLIC worker_ledger worker_monitor worker_registry PkgConfig::RDKAFKA
  PRIVATE worker_commands worker_files worker_models worker_views PkgConfig::JANSSON)
