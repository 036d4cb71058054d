#include "worker/cli/arguments.h"

#include <assert.h>
#include <stdlib.h>

#include "worker/base/sanitize.h"
#include "worker/base/suggest.h"
#include "worker/config/config.h"

const command_flag model_flags[] = {
    {"model", 'm', "NAME|FOLDER|HUB_ID", "model.name", "The model; `headtail models` lists the shipped ones"},
    {"decoder", 0, "htlinker|hit|both", "model.decoder", "In place of the model's default"},
    {"device", 0, "auto|cpu|cuda[:N]", "model.device", "auto takes a GPU if there is one"},
    {"precision", 0, "auto|fp32|bf16|fp16|int8", "model.precision", "auto takes what suits the device"},
    {"threads", 0, "N", "model.threads", "0 takes every core that the process may use"},
    {"offsets", 0, "codepoints|utf8|utf16", "output.offsets", "What start and end count"},
    {0},
};

enum { FLAG_CONFIG, FLAG_SET };

const command_flag common_flags[] = {
    [FLAG_CONFIG] = {"config", 'c', "FILE", NULL, "Read settings from this file"},
    [FLAG_SET] = {"set", 0, "KEY=VALUE", NULL, "Set one key; `headtail help settings` lists them"},
    {"help", 'h', NULL, NULL, "Show this help"},
    {0},
};

typedef struct {
    const command_flag *flag;
    const char *value;
} given_flag;

const command *arguments_find_command(const command *const *commands, const char *name, failure *error) {
    suggestion search = {.given = name};
    for (; *commands; commands++) {
        if (strcmp((*commands)->name, name) == 0) {
            return *commands;
        }
        suggestion_consider(&search, (*commands)->name);
    }
    const excerpt shown = sanitized_excerpt(name, strlen(name));
    if (name[0] == '-') {
        fail_usage(error, "a command must come before %s; `headtail --help` lists them", shown.text);
    } else if (suggestion_is_close(&search)) {
        fail_usage(error, "unknown command %s; did you mean %s?", shown.text, search.nearest);
    } else {
        fail_usage(error, "unknown command %s; `headtail --help` lists them", shown.text);
    }
    return NULL;
}

bool arguments_ask_for_help(int count, char *const *words) {
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++) {
        if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0) {
            return true;
        }
    }
    return false;
}

/* `word` is "--name", "--name=VALUE", "-x" or "-xVALUE". */
static const command_flag *find_flag(const command *owner, const char *word, failure *error) {
    const bool is_long = word[1] == '-';
    const excerpt name = sanitized_excerpt(word + 1 + is_long, strcspn(word + 1 + is_long, "="));
    const command_flag *const tables[] = {owner->flags, owner->model_options ? model_flags : NULL, common_flags};
    suggestion search = {.given = name.text};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        for (const command_flag *flag = tables[i]; flag && flag->name; flag++) {
            if (is_long ? strcmp(flag->name, name.text) == 0 : flag->letter == word[1]) {
                return flag;
            }
            suggestion_consider(&search, flag->name);
        }
    }
    const char *dashes = is_long ? "--" : "-";
    if (suggestion_is_close(&search)) {
        fail_usage(error, "%s has no option %s%s; did you mean --%s?", owner->name, dashes, name.text, search.nearest);
    } else if (strchr(name.text, '.')) {
        fail_usage(error, "%s has no option %s%s; a key is set with --set %s=VALUE", owner->name, dashes, name.text,
                   name.text);
    } else {
        fail_usage(error, "%s has no option %s%s; see `headtail %s --help`", owner->name, dashes, name.text,
                   owner->name);
    }
    return NULL;
}

/* The value in "--name=VALUE", "-xVALUE" or "-x=VALUE". NULL if the word has none. */
static const char *joined_value(const char *word) {
    if (word[1] == '-') {
        const char *equals = strchr(word, '=');
        return equals ? equals + 1 : NULL;
    }
    if (!word[2]) {
        return NULL;
    }
    return word[2] == '=' ? word + 3 : word + 2;
}

/* Reads the flag at words[*at], and moves *at on if its value is the next word. */
static bool read_flag(const command *owner, int count, char **words, int *at, given_flag *out, failure *error) {
    const char *word = words[*at];
    const command_flag *flag = find_flag(owner, word, error);
    if (!flag) {
        return false;
    }
    const char *joined = joined_value(word);
    if (!flag->value) {
        *out = (given_flag){flag, ""};
        if (joined) {
            return fail_usage(error, "--%s takes no value", flag->name);
        }
        return true;
    }
    if (!joined && (*at + 1 == count || strncmp(words[*at + 1], "--", 2) == 0)) {
        return fail_usage(error, "%s needs a value: %s", word, flag->value);
    }
    *out = (given_flag){flag, joined ? joined : words[++*at]};
    return true;
}

/* `given` ends with a NULL flag. */
static bool split_words(invocation *call, int count, char **words, given_flag *given, failure *error) {
    const command *owner = call->command;
    bool flags_ended = false;
    call->operands = words;
    for (int at = 0; at < count; at++) {
        if (flags_ended || words[at][0] != '-' || !words[at][1]) {
            words[call->operand_count++] = words[at];
        } else if (strcmp(words[at], "--") == 0) {
            flags_ended = true;
        } else if (!read_flag(owner, count, words, &at, given++, error)) {
            return false;
        }
    }
    if (call->operand_count < owner->min_operands) {
        return fail_usage(error, "%s needs %s; see `headtail %s --help`", owner->name, owner->operands, owner->name);
    }
    for (int i = 0; i < call->operand_count; i++) {
        /* What follows an "=" may be a password. */
        const excerpt word = sanitized_excerpt(words[i], strcspn(words[i], "="));
        failure unknown;
        if (!flags_ended && strchr(words[i], '=') && config_find(call->config, word.text, &unknown)) {
            return fail_usage(error, "%s needs its own --set before it", word.text);
        }
        if (i == owner->max_operands) {
            return fail_usage(error, "%s does not expect \"%s\"; see `headtail %s --help`", owner->name, word.text,
                              owner->name);
        }
    }
    return true;
}

static bool apply_assignment(configuration *config, const char *assignment, failure *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment) {
        return fail_usage(error, "--set takes KEY=VALUE, as in --set input.topics=articles");
    }
    const excerpt key = sanitized_excerpt(assignment, (size_t)(equals - assignment));
    if (!config_set(config, key.text, equals + 1, error)) {
        return fail_within(error, "--set");
    }
    return true;
}

static bool is_among(const char *choices, const char *value) {
    for (const char *at = choices;; at++) {
        const size_t length = strcspn(at, "|");
        if (length == strlen(value) && strncmp(at, value, length) == 0) {
            return true;
        }
        at += length;
        if (!*at) {
            return false;
        }
    }
}

static bool apply_flag(invocation *call, given_flag given, failure *error) {
    const command_flag *flag = given.flag;
    if (flag == &common_flags[FLAG_SET]) {
        return apply_assignment(call->config, given.value, error);
    }
    if (flag->key) {
        if (!config_set(call->config, flag->key, flag->value ? given.value : "true", error)) {
            return fail_within(error, "--%s", flag->name);
        }
        return true;
    }
    if (flag->value && strchr(flag->value, '|') && !is_among(flag->value, given.value)) {
        return fail_usage(error, "--%s takes %s; not \"%s\"", flag->name, flag->value,
                          sanitized_excerpt(given.value, strlen(given.value)).text);
    }
    const command_flag *own = call->command->flags;
    for (int i = 0; own && own[i].name; i++) {
        assert(i < MAX_COMMAND_FLAGS);
        if (&own[i] == flag) {
            call->flag_values[i] = given.value;
        }
    }
    return true;
}

/* Later sources win: the files, the environment, and then the flags. */
static bool apply_settings(invocation *call, const given_flag *given, char *const *environment, failure *error) {
    for (const given_flag *next = given; next->flag; next++) {
        if (next->flag == &common_flags[FLAG_CONFIG] && !config_load_file(call->config, next->value, error)) {
            return false;
        }
    }
    if (!config_load_environment(call->config, environment, error)) {
        return false;
    }
    for (const given_flag *next = given; next->flag; next++) {
        if (!apply_flag(call, *next, error)) {
            return false;
        }
    }
    return true;
}

bool arguments_read(invocation *call, int count, char **words, char *const *environment, failure *error) {
    given_flag *given = calloc((size_t)count + 1, sizeof *given);
    if (!given) {
        return fail_memory(error);
    }
    bool ok = split_words(call, count, words, given, error);
    if (ok) {
        ok = apply_settings(call, given, environment, error);
    }
    free(given);
    return ok;
}

const char *invocation_flag(const invocation *call, const char *name) {
    const command_flag *own = call->command->flags;
    for (int i = 0; own && own[i].name; i++) {
        if (strcmp(own[i].name, name) == 0) {
            return call->flag_values[i];
        }
    }
    return NULL;
}

bool invocation_number(const invocation *call, const char *name, double min, double max, double *value,
                       failure *error) {
    const char *text = invocation_flag(call, name);
    if (!text) {
        return true;
    }
    char *rest;
    const double number = strtod(text, &rest);
    if (rest == text || *rest || !(number >= min && number <= max)) {
        return fail_usage(error, "--%s takes a number from %.12g to %.12g; not \"%s\"", name, min, max,
                          sanitized_excerpt(text, strlen(text)).text);
    }
    *value = number;
    return true;
}
