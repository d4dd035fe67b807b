/* log.h - one line per message, with control characters escaped.
 *
 * Secrets and bodies must never be passed in. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* The message, and its hint on the same line. */
void log_error(const struct error *err);

/* Collects this thread's lines in `buffer` instead of writing them to standard error, until it is
 * called with NULL. FastCGI carries a request's lines to the web server's log. */
void log_capture(struct buffer *buffer);
