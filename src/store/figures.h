/* figures.h - how things stand in the store, in numbers. */
#pragma once

#include "store/db.h"

struct source_figures {
    const char *name;
    usec last_event_at;
    int64_t last_day; /* events */
};

struct lane_figures {
    const char *name;
    int64_t waiting; /* due or not */
    int64_t due;
    int64_t running;
    int64_t dead;
    usec oldest_due_at;
};

struct figures {
    usec now; /* by the database's clock, like the other times here */
    usec last_sweep_at;
    struct {
        LIST_OF(struct source_figures);
    } sources;
    struct {
        LIST_OF(struct lane_figures);
    } lanes; /* those that have anything open or dead */
};

MUST_USE bool figures_read(struct db *db, struct arena *arena, struct figures *figures,
                           struct error *err);

/* Zeros if the store has nothing under that name. */
struct source_figures figures_of_source(const struct figures *figures, const char *name);
struct lane_figures figures_of_lane(const struct figures *figures, const char *name);

/* Notes that a sweeper is at work on `host`. */
MUST_USE bool figures_note_sweep(struct db *db, const char *host, struct error *err);
