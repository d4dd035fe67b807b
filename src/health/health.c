#include "health/health.h"

#include "base/text.h"
#include "base/units.h"
#include "store/endpoints.h"
#include "store/lane.h"

#include <inttypes.h>

#define SLOW_BACKLOG (15 * MINUTE)
#define GAP_SHOWN_FOR (3 * DAY)

struct judge {
    struct arena *arena;
    const struct config *config;
    struct health *health;
};

const char *trouble_name(enum trouble_kind kind)
{
    static const char *const names[] = {
        [TROUBLE_SWEEP] = "sweep",         [TROUBLE_DEAD] = "dead",
        [TROUBLE_BACKLOG] = "backlog",     [TROUBLE_ORPHANS] = "orphans",
        [TROUBLE_RECONCILE] = "reconcile", [TROUBLE_GAP] = "gap",
        [TROUBLE_ENDPOINT] = "endpoint",   [TROUBLE_SPOOL] = "spool",
        [TROUBLE_DAMAGED] = "damaged",
    };
    return names[kind];
}

PRINTF_LIKE(4, 5)
static void report(const struct judge *judge, enum trouble_kind kind, const char *subject,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct trouble trouble = { kind, subject,
                                     arena_vprintf(judge->arena, format, arguments) };
    va_end(arguments);
    APPEND(judge->arena, &judge->health->troubles, trouble);
}

static const char *age_of(const struct judge *judge, usec instant)
{
    return units_format_duration(judge->arena, judge->health->figures.now - instant);
}

static const char *deliveries(const struct judge *judge, int64_t count)
{
    return arena_printf(judge->arena, "%" PRId64 " deliver%s", count, count == 1 ? "y" : "ies");
}

static void judge_sweep(const struct judge *judge)
{
    const struct figures *figures = &judge->health->figures;

    /* One run may be missed, and the next a little late. */
    if (!figures->last_sweep_at)
        report(judge, TROUBLE_SWEEP, "", "no sweep has run yet; add \"hookwell sweep\" to cron");
    else if (figures->now - figures->last_sweep_at > 3 * judge->config->sweep_every)
        report(judge, TROUBLE_SWEEP, "", "the last sweep was %s ago, and sweep_every is %s",
               age_of(judge, figures->last_sweep_at),
               units_format_duration(judge->arena, judge->config->sweep_every));
}

static void judge_lane(const struct judge *judge, const struct lane_figures *lane)
{
    const usec patience = SLOW_BACKLOG + judge->config->sweep_every;
    const bool is_sender = bytes_is(bytes_of(lane->name), LANE_OF_ENDPOINTS);
    const char *who = is_sender ? "the sender" : arena_printf(judge->arena, "route %s", lane->name);

    if (lane->dead)
        report(judge, TROUBLE_DEAD, lane->name,
               "%s has given up on %s; see \"hookwell events --state dead\"", who,
               deliveries(judge, lane->dead));
    if (lane->waiting && !is_sender && !config_route(judge->config, lane->name))
        report(judge, TROUBLE_ORPHANS, lane->name,
               "route %s is not in the configuration, and has %s waiting for its return",
               lane->name, deliveries(judge, lane->waiting));
    else if (lane->due && judge->health->figures.now - lane->oldest_due_at > patience)
        report(judge, TROUBLE_BACKLOG, lane->name, "%s has %s due, the oldest for %s", who,
               deliveries(judge, lane->due), age_of(judge, lane->oldest_due_at));
}

static void judge_stream(const struct judge *judge, const struct source *source,
                         const struct cursor *cursor)
{
    const struct api_settings *api = &source->api;
    const usec now = judge->health->figures.now;
    const char *name = source->name;

    if (cursor->failure)
        report(judge, TROUBLE_RECONCILE, name, "source %s: listing %s is paused: %s", name,
               cursor->stream, cursor->failure);
    else if (cursor->postponed)
        report(judge, TROUBLE_RECONCILE, name,
               "source %s: some %s are listed but cannot be read yet", name, cursor->stream);
    else if (api->interval != NEVER && cursor->done_until &&
             now - cursor->done_until >
                 api->settle + 3 * (api->interval + judge->config->sweep_every))
        report(judge, TROUBLE_RECONCILE, name, "source %s: %s are reconciled only until %s ago",
               name, cursor->stream, age_of(judge, cursor->done_until));
    if (cursor->gap && now - cursor->gap_at < GAP_SHOWN_FOR)
        report(judge, TROUBLE_GAP, name, "source %s: %s", name, cursor->gap);
    if (cursor->warning)
        APPEND(judge->arena, &judge->health->warnings,
               arena_printf(judge->arena, "source %s: %s", name, cursor->warning));
}

static void judge_source(const struct judge *judge, const struct source *source)
{
    for (size_t i = 0; i < source->api.streams.count && !source->retired; i++) {
        const struct cursor *cursor =
            streams_find(&judge->health->cursors, source->name, source->api.streams.items[i].name);
        if (cursor)
            judge_stream(judge, source, cursor);
    }
}

static void judge_spool(const struct judge *judge)
{
    struct spool_figures *spool = &judge->health->spool;
    struct error err;

    if (!spool_count(judge->arena, judge->config, spool, &err))
        report(judge, TROUBLE_SPOOL, "", "spool: %s", err.message);
    if (spool->waiting)
        report(judge, TROUBLE_SPOOL, "",
               "the spool holds %" PRId64 " request%s, the oldest from %s", spool->waiting,
               text_plural(spool->waiting), clock_format(judge->arena, spool->oldest));
    if (spool->damaged)
        report(judge, TROUBLE_DAMAGED, "",
               "%s holds %" PRId64 " damaged file%s; look, and then remove them", spool->folder,
               spool->damaged, text_plural(spool->damaged));
}

static bool judge_endpoints(const struct judge *judge, struct db *db, struct error *err)
{
    const struct endpoint_filter filter = { .disabled_by_us = true, .limit = 100 };
    struct endpoint_list disabled;

    if (!endpoints_list(db, judge->arena, filter, &disabled, err))
        return false;
    for (size_t i = 0; i < disabled.count; i++) {
        const struct endpoint *endpoint = &disabled.items[i];
        report(judge, TROUBLE_ENDPOINT, lane_of_endpoint(judge->arena, endpoint->id),
               "endpoint %" PRId64 " is disabled, because %s; enable, disable or remove it",
               endpoint->id, endpoint->disabled_reason);
    }
    return true;
}

usec health_reconciled_until(const struct health *health, const struct source *source)
{
    usec until = source->api.streams.count ? NEVER : 0;

    for (size_t i = 0; i < source->api.streams.count; i++) {
        const struct cursor *cursor =
            streams_find(&health->cursors, source->name, source->api.streams.items[i].name);
        until = clock_earlier(until, cursor && cursor->finished_at ? cursor->done_until : 0);
    }
    return until;
}

bool health_examine(struct arena *arena, const struct config *config, struct db *db,
                    struct health *health, struct error *err)
{
    const struct judge judge = { arena, config, health };

    *health = (struct health){ 0 };
    if (!figures_read(db, arena, &health->figures, err) ||
        !streams_list(db, arena, &health->cursors, err))
        return false;
    for (size_t i = 0; i < config->warnings.count; i++)
        APPEND(arena, &health->warnings, config->warnings.items[i]);
    for (size_t i = 0; i < config->sources.count; i++)
        judge_source(&judge, &config->sources.items[i]);
    judge_sweep(&judge);
    judge_spool(&judge);
    for (size_t i = 0; i < health->figures.lanes.count; i++)
        judge_lane(&judge, &health->figures.lanes.items[i]);
    return judge_endpoints(&judge, db, err);
}
