/* health.h - what counts as trouble: one judge for status, alerts, the console and metrics. */
#pragma once

#include "config/config.h"
#include "state/spool.h"
#include "store/figures.h"
#include "store/streams.h"

enum trouble_kind {
    TROUBLE_DATABASE,
    TROUBLE_SWEEP,
    TROUBLE_DEAD,
    TROUBLE_BACKLOG,
    TROUBLE_ORPHANS,
    TROUBLE_RECONCILE,
    TROUBLE_GAP,
    TROUBLE_ENDPOINT,
    TROUBLE_SPOOL,
    TROUBLE_DAMAGED,
    TROUBLE_QUIET,
    TROUBLE_REFUSALS,
    TROUBLE_KINDS,
};

struct trouble {
    enum trouble_kind kind;
    const char *subject; /* a source or route; "" for the whole installation */
    const char *message;
    const char *advice; /* may be NULL */
    bool may_pass;      /* likely to mend itself, so not worth an alert yet */
};

struct health {
    bool has_figures; /* the database answered */
    struct figures figures;
    struct cursor_list cursors;
    struct spool_figures spool;
    struct strings warnings;
    struct {
        LIST_OF(struct trouble);
    } troubles;
};

enum {
    HEALTH_QUICK_CAP = 10000
};

/* See figures_read() for `cap`. */
struct health health_examine(struct arena *arena, const struct config *config, struct db *db,
                             int cap);
struct health health_without_database(struct arena *arena, const struct config *config,
                                      const struct error *why);

/* Whether events have stopped being handled. */
bool health_is_critical(const struct health *health);

/* The configured routes, then the lanes that are only in the store. */
struct lane_list health_lanes(struct arena *arena, const struct config *config,
                              const struct health *health);

/* The time up to which all of its streams have been read; 0 if any has not been. */
usec health_reconciled_until(const struct health *health, const struct source *source);

const char *trouble_name(enum trouble_kind kind);
bool trouble_is_critical(enum trouble_kind kind);
bool trouble_is_of_lane(enum trouble_kind kind);

/* Message and advice, on one printable line. */
const char *trouble_describe(struct arena *arena, const struct trouble *trouble);
const char *trouble_advice(enum trouble_kind kind);
