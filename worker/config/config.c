#include "worker/config/config.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

#include "worker/base/sanitize.h"
#include "worker/base/suggest.h"
#include "worker/config/value.h"

enum { MAX_TABLES = 16, MAX_KEYS = 128, MAX_NAME = 96 };

static const char PREFIX[] = "HEADTAIL_";

typedef struct {
    const option *row;
    void *field;
    char variable[MAX_NAME];
    bool set;
} entry;

struct configuration {
    const option_table *const *tables;
    void *settings[MAX_TABLES];
    entry entries[MAX_KEYS];
    size_t entry_count;
};

static bool add_entry(configuration *config, const option *row, void *settings, failure *error) {
    if (config->entry_count == MAX_KEYS || strlen(PREFIX) + strlen(row->key) >= MAX_NAME) {
        return fail(error, "there is no room for the key %s", row->key);
    }
    entry *added = &config->entries[config->entry_count++];
    *added = (entry){.row = row, .field = (char *)settings + row->offset};
    char *name = stpcpy(added->variable, PREFIX);
    for (const char *letter = row->key; *letter; letter++) {
        *name++ = *letter == '.' ? '_' : (char)toupper((unsigned char)*letter);
    }
    if (row->fallback && !value_parse(row, added->field, row->fallback, error)) {
        return fail_within(error, "the default of %s", row->key);
    }
    if (!row->fallback && row->type == OPTION_STRING) {
        return option_set_string(added->field, error, "%s", "");
    }
    return true;
}

static bool add_table(configuration *config, size_t index, failure *error) {
    if (index == MAX_TABLES) {
        return fail(error, "there is no room for more than %d tables of settings", MAX_TABLES);
    }
    config->settings[index] = calloc(1, config->tables[index]->size);
    if (!config->settings[index]) {
        return fail_memory(error);
    }
    for (const option *row = config->tables[index]->options; row->key; row++) {
        if (!add_entry(config, row, config->settings[index], error)) {
            return false;
        }
    }
    return true;
}

configuration *config_new(const option_table *const *tables, failure *error) {
    configuration *config = calloc(1, sizeof *config);
    if (!config) {
        fail_memory(error);
        return NULL;
    }
    config->tables = tables;
    for (size_t i = 0; tables[i]; i++) {
        if (!add_table(config, i, error)) {
            config_free(config);
            return NULL;
        }
    }
    return config;
}

void config_free(configuration *config) {
    if (!config) {
        return;
    }
    for (size_t i = 0; i < config->entry_count; i++) {
        value_free(config->entries[i].row, config->entries[i].field);
    }
    for (size_t i = 0; i < MAX_TABLES; i++) {
        free(config->settings[i]);
    }
    free(config);
}

const void *config_settings(const configuration *config, const option_table *table) {
    size_t index = 0;
    while (config->tables[index] && config->tables[index] != table) {
        index++;
    }
    assert(config->tables[index]);
    return config->settings[index];
}

const option *config_option_at(const configuration *config, size_t index) {
    return index < config->entry_count ? config->entries[index].row : NULL;
}

/* entry_count if there is none. */
static size_t index_of(const configuration *config, const char *key) {
    size_t index = 0;
    while (index < config->entry_count && strcmp(config->entries[index].row->key, key) != 0) {
        index++;
    }
    return index;
}

bool config_is_set(const configuration *config, const char *key) {
    const size_t index = index_of(config, key);
    return index < config->entry_count && config->entries[index].set;
}

static const char *last_part(const char *key) {
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

/* Prefers a key that differs by a typo, and then one with the same name in another section. */
static const char *nearest_key(const configuration *config, const char *key) {
    suggestion whole = {.given = key}, same_name = {.given = key};
    for (size_t i = 0; i < config->entry_count; i++) {
        const char *known = config->entries[i].row->key;
        suggestion_consider(&whole, known);
        if (suggestion_distance(last_part(key), last_part(known)) <= 1) {
            suggestion_consider(&same_name, known);
        }
    }
    return whole.distance > 2 && same_name.nearest ? same_name.nearest : whole.nearest;
}

const option *config_find(const configuration *config, const char *key, failure *error) {
    const option *row = config_option_at(config, index_of(config, key));
    if (!row) {
        fail_usage(error, "unknown key %s; the nearest is %s (`headtail help settings` lists them all)",
                   sanitized_excerpt(key, strlen(key)).text, nearest_key(config, key));
    }
    return row;
}

bool config_set(configuration *config, const char *key, const char *text, failure *error) {
    if (!config_find(config, key, error)) {
        return false;
    }
    entry *target = &config->entries[index_of(config, key)];
    target->set = true;
    if (!value_parse(target->row, target->field, text, error)) {
        return fail_within(error, "%s", key);
    }
    return true;
}

bool config_set_list(configuration *config, const char *key, string_list items, failure *error) {
    const option *row = config_find(config, key, error);
    if (!row) {
        string_list_free(&items);
        return false;
    }
    if (row->type != OPTION_LIST) {
        string_list_free(&items);
        return fail_usage(error, "%s: it takes one value, not a list", key);
    }
    entry *target = &config->entries[index_of(config, key)];
    target->set = true;
    if (!value_set_list(row, target->field, items, error)) {
        return fail_within(error, "%s", key);
    }
    return true;
}

/* The entry that "NAME=VALUE" sets, or NULL. */
static const entry *entry_of_variable(const configuration *config, const char *assignment) {
    for (size_t i = 0; i < config->entry_count; i++) {
        const size_t length = strlen(config->entries[i].variable);
        if (strncmp(assignment, config->entries[i].variable, length) == 0 && assignment[length] == '=') {
            return &config->entries[i];
        }
    }
    return NULL;
}

bool config_load_environment(configuration *config, char *const *environment, failure *error) {
    for (; *environment; environment++) {
        const entry *target = entry_of_variable(config, *environment);
        if (!target) {
            continue;
        }
        const option *row = target->row;
        const char *text = *environment + strlen(target->variable) + 1;
        /* Templates leave variables empty to mean "not set", which is all that it can mean for most keys. */
        const bool may_be_empty = (row->type == OPTION_STRING || row->type == OPTION_LIST) && row->min == 0;
        if ((*text || may_be_empty) && !config_set(config, row->key, text, error)) {
            return fail_within(error, "%s", target->variable);
        }
    }
    return true;
}

void config_warn_of_unknown_variables(const configuration *config, char *const *environment, logger *log) {
    buffer unknown = {0}; /* Kubernetes sets half a dozen for a service named headtail: one line will do. */
    for (; *environment; environment++) {
        if (strncmp(*environment, PREFIX, strlen(PREFIX)) != 0 || entry_of_variable(config, *environment)) {
            continue;
        }
        const excerpt name = sanitized_excerpt(*environment, strcspn(*environment, "="));
        suggestion search = {.given = name.text};
        for (size_t i = 0; i < config->entry_count; i++) {
            suggestion_consider(&search, config->entries[i].variable);
        }
        if (search.distance <= 3) {
            log_warning(log, "%s is not a setting, and is ignored; did you mean %s?", name.text, search.nearest);
        } else {
            buffer_printf(&unknown, "%s%s", unknown.length ? ", " : "", name.text);
        }
    }
    if (unknown.length) {
        log_warning(log, "ignoring variables that are not settings: %s", buffer_text(&unknown));
    }
    buffer_free(&unknown);
}

bool config_finish(configuration *config, failure *error) {
    for (size_t i = 0; config->tables[i]; i++) {
        if (config->tables[i]->finish && !config->tables[i]->finish(config->settings[i], config, error)) {
            return false;
        }
    }
    return true;
}
