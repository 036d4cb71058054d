/* A command describes itself in a table, from which its arguments are parsed and its --help is written. By
 * the time that it runs, the configuration is read and checked and the logger is set up. */
#ifndef WORKER_CLI_COMMAND_H
#define WORKER_CLI_COMMAND_H

#include "worker/base/log.h"
#include "worker/config/option.h"

typedef struct {
    const char *name;  /* "drain" for --drain */
    char letter;       /* Its short form, or 0. */
    const char *value; /* What it takes, as the help shows it: "FILE", or the choices as "a|b". NULL: nothing. */
    const char *key;   /* The key that it sets. NULL: the command asks invocation_flag. */
    const char *help;
} command_flag;

typedef struct invocation invocation;

typedef struct {
    const char *name;
    const char *summary;     /* One line, for the list of commands. */
    const char *operands;    /* "[FILE...]", or NULL. */
    int min_operands;        /* Fewer are refused. */
    int max_operands;        /* -1: any number. */
    const char *description; /* Paragraphs; the help wraps them. */
    const char *examples;    /* Lines; the help indents them. */
    /* Its own flags, ending with a row whose name is NULL; or NULL. All commands take -c, --set and --help. */
    const command_flag *flags;
    bool model_options; /* Takes -m, --decoder, --device, --precision, --threads and --offsets. */
    bool service;       /* Its log lines carry the time. */
    /* On false, main logs the message, unless that is empty, and exits with the status. SIGPIPE is ignored. */
    bool (*run)(const invocation *call, failure *error);
} command;

enum { MAX_COMMAND_FLAGS = 12 };

struct invocation {
    const command *command;
    /* config_settings gives a module's part. */
    configuration *config;
    logger *log;
    char **operands;
    int operand_count;
    const char *flag_values[MAX_COMMAND_FLAGS];
};

/* The value of one of the command's own flags: "" for one that takes none, NULL if it was not given. */
const char *invocation_flag(const invocation *call, const char *name);

/* Reads a flag that takes a number. `value` is left as it is if the flag was not given. */
bool invocation_number(const invocation *call, const char *name, double min, double max, double *value, failure *error);

extern const command run_command, demo_command, produce_command, consume_command, check_command;
extern const command tag_command, eval_command, dictionary_command, models_command, bench_command;

#endif
