/* health.h - what counts as trouble. */
#pragma once

#include "config/config.h"
#include "store/figures.h"

enum trouble_kind {
    TROUBLE_SWEEP,
    TROUBLE_DEAD,
    TROUBLE_BACKLOG,
    TROUBLE_ORPHANS,
};

struct trouble {
    enum trouble_kind kind;
    const char *subject; /* a source or route; "" for the whole installation */
    const char *message;
};

struct health {
    struct figures figures;
    struct {
        LIST_OF(struct trouble);
    } troubles;
};

MUST_USE bool health_examine(struct arena *arena, const struct config *config, struct db *db,
                             struct health *health, struct error *err);

const char *trouble_name(enum trouble_kind kind);
