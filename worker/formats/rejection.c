#include "worker/formats/rejection.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "worker/base/unicode.h"

const char *reject_name(reject_code code) {
    static const char *const names[REJECT_COUNT] = {
        [REJECT_UNKNOWN_FORMAT] = "unknown_format",
        [REJECT_UNSUPPORTED_FORMAT] = "unsupported_format",
        [REJECT_INVALID_JSON] = "invalid_json",
        [REJECT_INVALID_AVRO] = "invalid_avro",
        [REJECT_INVALID_UTF8] = "invalid_utf8",
        [REJECT_CUT_SHORT] = "cut_short",
        [REJECT_UNKNOWN_SCHEMA] = "unknown_schema",
        [REJECT_MISSING_FIELD] = "missing_field",
        [REJECT_WRONG_TYPE] = "wrong_type",
        [REJECT_TOO_LARGE] = "too_large",
        [REJECT_TOO_DEEP] = "too_deep",
        [REJECT_RESULT_TOO_LARGE] = "result_too_large",
        [REJECT_MODEL_FAILED] = "model_failed",
        [REJECT_INVALID_XML] = "invalid_xml",
        [REJECT_INVALID_CSV] = "invalid_csv",
        [REJECT_INVALID_DATE] = "invalid_date",
    };
    return names[code];
}

bool reject(rejection *why, reject_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->message, sizeof why->message, format, arguments);
    va_end(arguments);
    /* A long message may have been cut inside a character. */
    why->message[utf8_valid_length((ht_string){why->message, strlen(why->message)})] = '\0';
    why->code = code;
    why->may_be_denied = false;
    return false;
}
