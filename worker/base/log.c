#include "worker/base/log.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "worker/base/json.h"
#include "worker/base/sanitize.h"

enum { MAX_ONCE_KEYS = 256, MAX_MESSAGE = 2048, WAIT_MILLISECONDS = 20 };

static const char CLEAR_LINE[] = "\r\x1b[K";
static const char *const LEVEL_NAMES[] = {"debug", "info", "warning", "error"};

struct logger {
    log_level level;
    log_format format;
    bool terminal;
    atomic_bool stop_waiting;
    pthread_mutex_t lock; /* Guards the rest, and keeps lines whole. */
    bool status_shown;
    char *once_keys[MAX_ONCE_KEYS];
    size_t once_key_count;
};

logger *logger_new(log_level level, log_format format) {
    logger *log = calloc(1, sizeof *log);
    if (log) {
        const char *term = getenv("TERM");
        log->terminal = isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0);
        pthread_mutex_init(&log->lock, NULL);
        logger_configure(log, level, format);
    }
    return log;
}

void logger_free(logger *log) {
    if (!log) {
        return;
    }
    log_status(log, "%s", "");
    for (size_t i = 0; i < log->once_key_count; i++) {
        free(log->once_keys[i]);
    }
    pthread_mutex_destroy(&log->lock);
    free(log);
}

void logger_configure(logger *log, log_level level, log_format format) {
    log->level = level;
    log->format = format;
}

bool logger_wants(const logger *log, log_level level) {
    return level >= log->level;
}

bool logger_shows_status(const logger *log) {
    return log->terminal && log->format != LOG_FORMAT_JSON && logger_wants(log, LOG_LEVEL_INFO);
}

void logger_stop_waiting(logger *log) {
    log->stop_waiting = true;
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
static void write_text(logger *log, const char *text) {
    for (size_t left = strlen(text); left;) {
        if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, WAIT_MILLISECONDS) == 0) {
            if (log->stop_waiting) {
                return;
            }
            continue;
        }
        const ssize_t written = write(STDERR_FILENO, text, MIN(left, (size_t)PIPE_BUF));
        if (written >= 0) {
            text += written;
            left -= (size_t)written;
        } else if (errno != EINTR && errno != EAGAIN) {
            return;
        }
    }
}

static void append_time(buffer *line) {
    struct timespec now;
    struct tm parts;
    char text[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    buffer_printf(line, "%s.%03ldZ", text, now.tv_nsec / 1000000);
}

static void format_line(buffer *line, log_format format, log_level level, const char *message) {
    if (format == LOG_FORMAT_JSON) {
        buffer time = {0};
        append_time(&time);
        buffer_take_json(
            line, json_pack("{ss ss ss}", "time", buffer_text(&time), "level", LEVEL_NAMES[level], "message", message));
        buffer_free(&time);
        return;
    }
    if (format == LOG_FORMAT_TEXT) {
        append_time(line);
        buffer_printf(line, " %s: ", LEVEL_NAMES[level]);
    } else if (level == LOG_LEVEL_INFO) {
        buffer_print(line, "headtail: ");
    } else {
        buffer_printf(line, "headtail: %s: ", LEVEL_NAMES[level]);
    }
    buffer_print(line, message);
}

static void write_line(logger *log, log_level level, const char *message) {
    buffer safe = {0}, line = {0};
    sanitized_append(&safe, message, strlen(message));
    format_line(&line, log->format, level, buffer_text(&safe));
    buffer_put(&line, '\n');
    pthread_mutex_lock(&log->lock);
    if (log->status_shown) {
        write_text(log, CLEAR_LINE);
    }
    write_text(log, safe.failed || line.failed ? "headtail: out of memory\n" : buffer_text(&line));
    log->status_shown = false;
    pthread_mutex_unlock(&log->lock);
    buffer_free(&safe);
    buffer_free(&line);
}

void log_at(logger *log, log_level level, const char *format, ...) {
    if (!logger_wants(log, level)) {
        return;
    }
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    write_line(log, level, message);
}

static bool is_new_key(logger *log, const char *key) {
    bool fresh = true;
    pthread_mutex_lock(&log->lock);
    for (size_t i = 0; fresh && i < log->once_key_count; i++) {
        fresh = strcmp(log->once_keys[i], key) != 0;
    }
    if (fresh && log->once_key_count < MAX_ONCE_KEYS) {
        log->once_keys[log->once_key_count] = strdup(key);
        log->once_key_count += log->once_keys[log->once_key_count] != NULL;
    }
    pthread_mutex_unlock(&log->lock);
    return fresh;
}

void log_once(logger *log, log_level level, const char *key, const char *format, ...) {
    if (!logger_wants(log, level) || !is_new_key(log, key)) {
        return;
    }
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    write_line(log, level, message);
}

void log_status(logger *log, const char *format, ...) {
    if (!logger_shows_status(log)) {
        return;
    }
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&log->lock);
    if (log->status_shown || message[0]) {
        /* Wrapping is off while it is written: a wrapped line could not be cleared. */
        fprintf(stderr, "%s\x1b[?7l%s\x1b[?7h", CLEAR_LINE, sanitized_excerpt(message, strlen(message)).text);
    }
    log->status_shown = message[0] != '\0';
    pthread_mutex_unlock(&log->lock);
}
