/* signals.h - signals as something that a poll loop can wait for. */
#pragma once

#include "base/error.h"
#include "base/waiting.h"

/* From now on SIGTERM, SIGINT and SIGHUP ask to stop, and they and SIGCHLD end a wait. */
MUST_USE bool signals_catch(struct error *err);
void signals_watch(struct waiting *waiting);

/* Call after a wait, and before looking at what the signals may have meant. */
void signals_acknowledge(void);
bool signals_asked_to_stop(void);
