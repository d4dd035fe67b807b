/* chores.h - what a sweep does besides delivering: at its start, and every sweep_every. */
#pragma once

#include "config/config.h"
#include "store/upkeep.h"

/* Start it zeroed. */
struct chores {
    usec next_round; /* monotonic */
    struct retention retention;
    bool forgetting; /* what removed endpoints are owed */
    bool tallying;
    bool pruning;
};

/* Does one short piece, so that deliveries never wait long. */
MUST_USE bool chores_step(struct chores *chores, const struct config *config, struct db *db,
                          struct error *err);

/* Whether a round has steps left. */
bool chores_are_pending(const struct chores *chores);
void chores_cleanup(struct chores *chores);
