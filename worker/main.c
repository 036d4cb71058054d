/* The program: which commands and settings there are, and the path from the arguments to one command's run. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "worker/cli/arguments.h"
#include "worker/cli/help.h"
#include "worker/config/config.h"
#include "worker/config/logging.h"
#include "worker/formats/registry/settings.h"
#include "worker/http/settings.h"
#include "worker/kafka/client/settings.h"
#include "worker/records/settings.h"
#include "worker/tagging/model_settings.h"

/* Both in the order that the help shows them. */
static const command *const COMMANDS[] = {
    &demo_command,    &run_command,   &check_command, &produce_command,
    &consume_command, &tag_command,   &eval_command,  &dictionary_command,
    &models_command,  &bench_command, NULL,
};

static const option_table *const TABLES[] = {
    &kafka_options, &record_options, &registry_options, &model_options, &monitor_options, &log_options, NULL,
};

static bool is_either(const char *word, const char *one, const char *other) {
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static bool run(invocation *call, int count, char **words, failure *error) {
    if (arguments_ask_for_help(count, words)) {
        return help_command(call->command, error);
    }
    const bool ok = arguments_read(call, count, words, environ, error);
    /* Also after a failure, so that a service which logs JSON says why it stops in JSON. */
    logging_apply(call->config, call->command->service, call->log);
    if (!ok) {
        return false;
    }
    config_warn_of_unknown_variables(call->config, environ, call->log);
    if (!config_finish(call->config, error)) {
        return false;
    }
    return call->command->run(call, error);
}

/* `words` are those after "help". */
static bool help(const invocation *call, int count, char **words, failure *error) {
    if (count == 0 || arguments_ask_for_help(count, words)) {
        return help_program(COMMANDS, STDOUT_FILENO, error);
    }
    if (strcmp(words[0], "settings") == 0) {
        return help_settings(call->config, count > 1 && strcmp(words[1], "--markdown") == 0, error);
    }
    const command *topic = arguments_find_command(COMMANDS, words[0], error);
    if (!topic) {
        return false;
    }
    return help_command(topic, error);
}

static bool dispatch(invocation *call, int count, char **words, failure *error) {
    if (count < 1) {
        help_program(COMMANDS, STDERR_FILENO, error);
        return fail_usage(error, "%s", "");
    }
    if (is_either(words[0], "--version", "version")) {
        return help_version(error);
    }
    if (is_either(words[0], "--help", "-h") || strcmp(words[0], "help") == 0) {
        return help(call, count - 1, words + 1, error);
    }
    call->command = arguments_find_command(COMMANDS, words[0], error);
    if (!call->command) {
        return false;
    }
    return run(call, count - 1, words + 1, error);
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN);
    failure error = {0};
    invocation call = {.log = logger_new(LOG_LEVEL_INFO, LOG_FORMAT_BRIEF)};
    if (!call.log) {
        fputs("headtail: out of memory\n", stderr);
        return STATUS_FAILED;
    }
    call.config = config_new(TABLES, &error);
    const bool ok = call.config && dispatch(&call, argc - 1, argv + 1, &error);
    if (!ok && error.message[0]) {
        log_error(call.log, "%s", error.message);
    }
    config_free(call.config);
    logger_free(call.log);
    return ok ? STATUS_DONE : (int)error.status;
}
