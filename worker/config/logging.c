#include "worker/config/logging.h"

typedef struct {
    log_level level;
    log_format format;
} log_settings;

static const option OPTIONS[] = {
    {"log.level", OPTION_CHOICE, offsetof(log_settings, level), "info",
     .choices = OPTION_CHOICES("debug", "info", "warning", "error"),
     .help = "The least severe messages that are written to standard error."},
    {"log.format", OPTION_CHOICE, offsetof(log_settings, format), "text", .choices = OPTION_CHOICES("text", "json"),
     .help = "With `json`, each line is an object with `time`, `level` and `message`."},
    {0},
};

const option_table log_options = {.options = OPTIONS, .size = sizeof(log_settings)};

void logging_apply(const configuration *config, bool service, logger *log) {
    const log_settings *settings = config_settings(config, &log_options);
    const bool brief = settings->format == LOG_FORMAT_TEXT && !service;
    logger_configure(log, settings->level, brief ? LOG_FORMAT_BRIEF : settings->format);
}
