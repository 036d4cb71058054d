/* From the words of a command line to an invocation. */
#ifndef WORKER_CLI_ARGUMENTS_H
#define WORKER_CLI_ARGUMENTS_H

#include "worker/cli/command.h"

/* Each ends with a row whose name is NULL. */
extern const command_flag model_flags[], common_flags[];

/* `commands` ends with NULL. */
const command *arguments_find_command(const command *const *commands, const char *name, failure *error);

bool arguments_ask_for_help(int count, char *const *words);

/* Given call->command, fills the flags and operands, and loads into call->config the files that -c names, the
 * environment and the flags. The operands point into `words`, which is reordered. */
bool arguments_read(invocation *call, int count, char **words, char *const *environment, failure *error);

#endif
