/* health.h - what counts as trouble. */
#pragma once

#include "config/config.h"
#include "state/spool.h"
#include "store/figures.h"
#include "store/streams.h"

enum trouble_kind {
    TROUBLE_SWEEP,
    TROUBLE_DEAD,
    TROUBLE_BACKLOG,
    TROUBLE_ORPHANS,
    TROUBLE_RECONCILE,
    TROUBLE_GAP,
    TROUBLE_ENDPOINT,
    TROUBLE_SPOOL,
    TROUBLE_DAMAGED,
};

struct trouble {
    enum trouble_kind kind;
    const char *subject; /* a source or route; "" for the whole installation */
    const char *message;
};

struct health {
    struct figures figures;
    struct cursor_list cursors;
    struct spool_figures spool;
    struct strings warnings;
    struct {
        LIST_OF(struct trouble);
    } troubles;
};

MUST_USE bool health_examine(struct arena *arena, const struct config *config, struct db *db,
                             struct health *health, struct error *err);

/* The time up to which all of its streams have been read; 0 if any has not been. */
usec health_reconciled_until(const struct health *health, const struct source *source);

const char *trouble_name(enum trouble_kind kind);
