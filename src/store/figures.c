#include "store/figures.h"

#include "store/query.h"
#include "store/schema.h"

#include <string.h>

static const char sql_sources[] =
    "SELECT source,"
    "       greatest((SELECT max(received_at) FROM hookwell.event e"
    "                  WHERE e.source = s.source AND NOT pruned),"
    "                (SELECT max(received_at) FROM hookwell.event e"
    "                  WHERE e.source = s.source AND pruned)) AS last_event_at,"
    "       (SELECT count(*) FROM hookwell.event e"
    "         WHERE e.source = s.source AND pruned IN (false, true)"
    "           AND received_at > now() - interval '24 hours') AS last_day"
    "  FROM hookwell.stored_source s";

static bool read_sources(struct db *db, struct arena *arena, struct figures *figures,
                         struct error *err)
{
    AUTO(rows) PGresult *rows = db_query(db, sql_sources, NO_PARAMS, err);

    EACH_ROW(row, rows, arena) {
        const struct source_figures source = {
            .name = row_text(row, "source"),
            .last_event_at = row_time(row, "last_event_at"),
            .last_day = row_number(row, "last_day"),
        };
        APPEND(arena, &figures->sources, source);
    }
    return rows != NULL;
}

/* What a disabled or paused endpoint is owed is not due. */
static const char sql_lanes[] =
    "SELECT regexp_replace(lane, '^@.*', '@') AS lane, sum(waiting)::bigint AS waiting,"
    "       (sum(due) FILTER (WHERE held IS NOT TRUE))::bigint AS due,"
    "       sum(running)::bigint AS running, sum(dead)::bigint AS dead,"
    "       min(oldest_due_at) FILTER (WHERE held IS NOT TRUE) AS oldest_due_at"
    "  FROM (SELECT lane, count(*) FILTER (WHERE state = 'pending') AS waiting,"
    "               count(*) FILTER (WHERE next_attempt_at <= now()) AS due,"
    "               count(*) FILTER (WHERE state = 'running') AS running,"
    "               min(next_attempt_at) FILTER (WHERE next_attempt_at <= now()) AS oldest_due_at"
    "          FROM hookwell.open_delivery GROUP BY lane) open"
    "  FULL JOIN (SELECT lane, count(*) AS dead FROM hookwell.finished"
    "              WHERE state = 'dead' GROUP BY lane) dead USING (lane)"
    "  LEFT JOIN (SELECT id, NOT enabled OR paused_until > now() AS held FROM hookwell.endpoint) e"
    "    ON id = hookwell.endpoint_of(lane)"
    " GROUP BY 1 ORDER BY 1";

static bool read_lanes(struct db *db, struct arena *arena, struct figures *figures,
                       struct error *err)
{
    AUTO(rows) PGresult *rows = db_query(db, sql_lanes, NO_PARAMS, err);

    EACH_ROW(row, rows, arena) {
        const struct lane_figures lane = {
            .name = row_text(row, "lane"),
            .waiting = row_number(row, "waiting"),
            .due = row_number(row, "due"),
            .running = row_number(row, "running"),
            .dead = row_number(row, "dead"),
            .oldest_due_at = row_time(row, "oldest_due_at"),
        };
        APPEND(arena, &figures->lanes, lane);
    }
    return rows != NULL;
}

static const char sql_times[] =
    "SELECT now(), (SELECT max(beat_at) FROM hookwell.heartbeat) AS last_sweep_at"
    "  FROM hookwell.expect_schema($1)";

bool figures_read(struct db *db, struct arena *arena, struct figures *figures, struct error *err)
{
    AUTO(rows) PGresult *rows = db_query(db, sql_times, PARAMS(param_integer(SCHEMA_VERSION)), err);

    *figures = (struct figures){ 0 };
    EACH_ROW(row, rows, arena) {
        figures->now = row_time(row, "now");
        figures->last_sweep_at = row_time(row, "last_sweep_at");
    }
    return rows && read_sources(db, arena, figures, err) && read_lanes(db, arena, figures, err);
}

struct source_figures figures_of_source(const struct figures *figures, const char *name)
{
    for (size_t i = 0; i < figures->sources.count; i++)
        if (strcmp(figures->sources.items[i].name, name) == 0)
            return figures->sources.items[i];
    return (struct source_figures){ .name = name };
}

struct lane_figures figures_of_lane(const struct figures *figures, const char *name)
{
    for (size_t i = 0; i < figures->lanes.count; i++)
        if (strcmp(figures->lanes.items[i].name, name) == 0)
            return figures->lanes.items[i];
    return (struct lane_figures){ .name = name };
}

static const char sql_note_sweep[] =
    "INSERT INTO hookwell.heartbeat (host, beat_at)"
    "SELECT $2, now() FROM hookwell.expect_schema($1)"
    "    ON CONFLICT (host) DO UPDATE SET beat_at = excluded.beat_at";

bool figures_note_sweep(struct db *db, const char *host, struct error *err)
{
    return db_run(db, sql_note_sweep, PARAMS(param_integer(SCHEMA_VERSION), param_text(host)), err);
}
