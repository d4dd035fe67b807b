/* usage.h - reading a command line, and explaining one. */
#pragma once

#include "cli/command.h"

/* Fills in the command, its flags and its arguments. Without a command, `call->command` is NULL. */
MUST_USE bool usage_parse(struct invocation *call, int argc, char **argv, struct error *err);

/* Of one command, or with NULL of the program. */
void usage_print(struct arena *arena, const struct command *command);
