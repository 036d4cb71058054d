/* Why a record became a dead letter. Other programs match on the codes' names, so they never change. */
#ifndef WORKER_FORMATS_REJECTION_H
#define WORKER_FORMATS_REJECTION_H

#include "worker/base/failure.h"

typedef enum {
    REJECT_UNKNOWN_FORMAT,
    REJECT_UNSUPPORTED_FORMAT,
    REJECT_INVALID_JSON,
    REJECT_INVALID_AVRO,
    REJECT_INVALID_UTF8,
    REJECT_CUT_SHORT,
    REJECT_UNKNOWN_SCHEMA,
    REJECT_MISSING_FIELD,
    REJECT_WRONG_TYPE,
    REJECT_TOO_LARGE,
    REJECT_TOO_DEEP,
    REJECT_RESULT_TOO_LARGE,
    REJECT_MODEL_FAILED,
    REJECT_INVALID_XML,
    REJECT_INVALID_CSV,
    REJECT_INVALID_DATE,
    REJECT_COUNT
} reject_code;

typedef struct {
    reject_code code;
    char message[512];  /* One line of UTF-8. It may name the record's fields, but never holds their values. */
    bool may_be_denied; /* The registry's answer may also mean that this user is not allowed to read the schema. */
} rejection;

/* "invalid_json", and so on. */
const char *reject_name(reject_code code);

/* Fills the rejection and returns false. */
bool reject(rejection *why, reject_code code, const char *format, ...) PRINTF_LIKE(3);

#endif
