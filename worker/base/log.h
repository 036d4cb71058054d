/* The log, on standard error, a line at a time. Any thread may log. Every message is made safe for a terminal,
 * so it may quote what a user or a server sent. */
#ifndef WORKER_BASE_LOG_H
#define WORKER_BASE_LOG_H

#include "worker/base/failure.h"

typedef enum { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR } log_level;

typedef enum {
    LOG_FORMAT_TEXT,  /* 2025-01-31T09:30:00.123Z warning: ... */
    LOG_FORMAT_JSON,  /* {"time": ..., "level": ..., "message": ...} */
    LOG_FORMAT_BRIEF, /* headtail: warning: ... */
} log_format;

typedef struct logger logger;

logger *logger_new(log_level level, log_format format);
void logger_free(logger *log);

/* Call it before other threads log. */
void logger_configure(logger *log, log_level level, log_format format);
bool logger_wants(const logger *log, log_level level);

/* From now on a line is dropped if standard error does not take it at once, so that a full pipe cannot keep the
 * process from stopping. Threads that are waiting for it give up too. */
void logger_stop_waiting(logger *log);

void log_at(logger *log, log_level level, const char *format, ...) PRINTF_LIKE(3);
#define log_info(log, ...) log_at(log, LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(log, ...) log_at(log, LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(log, ...) log_at(log, LOG_LEVEL_ERROR, __VA_ARGS__)

/* Logs it only the first time that `key` comes up. Keys come from a small fixed set: past 256, all are logged. */
void log_once(logger *log, log_level level, const char *key, const char *format, ...) PRINTF_LIKE(4);

/* A line that the next one, or any message, overwrites; "" clears it. Shown only where logger_shows_status. */
void log_status(logger *log, const char *format, ...) PRINTF_LIKE(2);
bool logger_shows_status(const logger *log);

#endif
