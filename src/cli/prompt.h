/* prompt.h - asking the user. Without a terminal, an answer is a line of standard input. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

bool prompt_has_terminal(void);

/* NULL at the end of the input. A `secret` answer is not echoed, and not trimmed. */
const char *prompt_ask(struct arena *arena, const char *question, bool secret);
