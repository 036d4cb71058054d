headtail_test(test_cli_spans SOURCES test_spans.c LIBRARIES worker_eval)
headtail_test(test_cli_splitter SOURCES test_splitter.c LIBRARIES worker_files)
headtail_test(test_cli_terminal SOURCES test_terminal.c LIBRARIES worker_display)
