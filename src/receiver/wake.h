/* wake.h - start a sweep after answering, for hosts whose cron is slow. */
#pragma once

#include "config/config.h"

/* Notes that this thread's request has left work. */
void wake_later(const struct config *config);

/* Starts a detached sweep if that was noted, unless one is at work. */
void wake_now(void);
