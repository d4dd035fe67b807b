/* waiting.h - what one round of a poll loop waits for. */
#pragma once

#include "base/clock.h"

#include <poll.h>

/* Start as { .arena = arena, .deadline = NEVER }. */
struct waiting {
    struct arena *arena;
    usec deadline; /* monotonic */
    struct {
        LIST_OF(struct pollfd);
    } fds;
};

static inline void waiting_until(struct waiting *waiting, usec deadline)
{
    waiting->deadline = clock_earlier(waiting->deadline, deadline);
}

static inline void waiting_for(struct waiting *waiting, struct pollfd watch)
{
    if (watch.fd >= 0)
        APPEND(waiting->arena, &waiting->fds, watch);
}
