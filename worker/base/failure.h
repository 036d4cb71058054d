/* What went wrong, as a value: a message that a user can act on, and the exit status if it ends the program. */
#ifndef WORKER_BASE_FAILURE_H
#define WORKER_BASE_FAILURE_H

#include <headtail.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum {
    STATUS_DONE = 0,
    STATUS_FAILED = 1, /* The work failed, or some record was rejected. */
    STATUS_USAGE = 2,  /* The call or the configuration is wrong. */
} exit_status;

typedef struct {
    exit_status status;
    char message[1536];
} failure;

/* Each fills `error` and returns false, so that a caller can write `return fail(...)`. */
bool fail(failure *error, const char *format, ...) PRINTF_LIKE(2);
bool fail_usage(failure *error, const char *format, ...) PRINTF_LIKE(2);
bool fail_memory(failure *error);
bool fail_engine(failure *error, const ht_error *cause);

/* Puts "CONTEXT: " before the message, and keeps the status. */
bool fail_within(failure *error, const char *format, ...) PRINTF_LIKE(2);

#endif
