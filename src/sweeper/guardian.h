/* guardian.h - a process that kills the sweeper's commands when the sweeper cannot.
 *
 * A shell's children outlive a killed or frozen sweeper, and would run beside their own retry.
 * The guardian ends their process groups when its pipe closes, or when the leases run out. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

#include <sys/types.h>

/* Start it zeroed. */
struct guardian {
    pid_t pid;
    int pipe;
    usec deadline;
};

/* A command signs itself in before it does anything else, so that it is never unguarded. */
enum {
    GUARDIAN_FD = 3
};
#define GUARDIAN_SIGN_IN "echo +$$ >&3; exec 3>&-; "

/* Starts the guardian, unless it is running. */
MUST_USE bool guardian_ensure(struct guardian *guardian, struct error *err);
void guardian_sign_out(const struct guardian *guardian, pid_t group);
void guardian_set_deadline(struct guardian *guardian, usec monotonic);
void guardian_cleanup(struct guardian *guardian);
