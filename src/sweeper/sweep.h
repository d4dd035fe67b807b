/* sweep.h - one run of the sweeper: a poll loop over commands, transfers and connections. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

struct sweep_options {
    const char *config_path;
    usec duration; /* 0: until nothing is due; or NEVER */
    bool verbose;
    bool woken; /* by the receiver: it only delivers, and does not pass for cron */
};

/* A handler's failure is not the sweep's, nor is finding another sweep at work. The error has no
 * message if an alert has said it before. */
MUST_USE bool sweep_run(const struct sweep_options *options, struct error *err);
