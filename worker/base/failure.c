#include "worker/base/failure.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(failure *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = STATUS_FAILED;
    return false;
}

bool fail_usage(failure *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = STATUS_USAGE;
    return false;
}

bool fail_memory(failure *error) {
    return fail(error, "out of memory");
}

bool fail_engine(failure *error, const ht_error *cause) {
    fail(error, "%s", cause->message);
    error->status = cause->status == HT_ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED;
    return false;
}

bool fail_within(failure *error, const char *format, ...) {
    const failure cause = *error;
    char context[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    snprintf(error->message, sizeof error->message, "%s: %s", context, cause.message);
    return false;
}
