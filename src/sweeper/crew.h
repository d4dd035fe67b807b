/* crew.h - the jobs that one sweeper has in hand, and their leases. */
#pragma once

#include "sweeper/results.h"

/* How many of a route's deliveries share a transaction; it follows how long they take. */
struct pace {
    const char *route;
    int batch;
};

struct crew {
    struct arena arena;
    struct workshop workshop;
    struct results results;
    struct {
        LIST_OF(struct job *);
    } jobs;
    struct {
        LIST_OF(struct pace);
    } paces;
    usec lease;
    usec renewed_at; /* monotonic; every lease in hand lasts `lease` from then */
    usec news_at;
    bool has_news; /* a job has ended since the last turn */
    bool warned;   /* that jobs cannot start */
};

void crew_init(struct crew *crew, struct db *db, bool verbose);

/* Renews the leases if it is time, records results, and if `claiming` starts what is due. */
MUST_USE bool crew_turn(struct crew *crew, const struct config *config, bool claiming,
                        struct error *err);

/* When the news is worth a turn, or NEVER. A turn costs about the same for one result as for many,
 * so it waits a moment for jobs that have only just started. */
usec crew_next_turn(const struct crew *crew);

void crew_watch(const struct crew *crew, struct waiting *waiting);
void crew_advance(struct crew *crew);

/* Stops every job. The next turn gives their deliveries back. */
void crew_interrupt(struct crew *crew);

/* Nothing runs, and nothing waits to be recorded. */
bool crew_is_idle(const struct crew *crew);
void crew_cleanup(struct crew *crew);
