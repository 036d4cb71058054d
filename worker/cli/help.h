/* What the program says about itself, all of it written from the tables of commands and options. */
#ifndef WORKER_CLI_HELP_H
#define WORKER_CLI_HELP_H

#include "worker/cli/command.h"

/* `commands` ends with NULL. */
bool help_program(const command *const *commands, int descriptor, failure *error);
bool help_command(const command *topic, failure *error);

/* Every key, with its default. As Markdown it is the reference of docs/configuration.md. */
bool help_settings(const configuration *config, bool markdown, failure *error);

bool help_version(failure *error);

#endif
