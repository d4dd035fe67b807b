#include "health/health.h"

#include "base/units.h"

#include <inttypes.h>

#define SLOW_BACKLOG (15 * MINUTE)

struct judge {
    struct arena *arena;
    const struct config *config;
    struct health *health;
};

const char *trouble_name(enum trouble_kind kind)
{
    static const char *const names[] = {
        [TROUBLE_SWEEP] = "sweep",
        [TROUBLE_DEAD] = "dead",
        [TROUBLE_BACKLOG] = "backlog",
        [TROUBLE_ORPHANS] = "orphans",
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

    if (lane->dead)
        report(judge, TROUBLE_DEAD, lane->name,
               "route %s has given up on %s; see \"hookwell events --state dead\"", lane->name,
               deliveries(judge, lane->dead));
    if (lane->waiting && !config_route(judge->config, lane->name))
        report(judge, TROUBLE_ORPHANS, lane->name,
               "route %s is not in the configuration, and has %s waiting for its return",
               lane->name, deliveries(judge, lane->waiting));
    else if (lane->due && judge->health->figures.now - lane->oldest_due_at > patience)
        report(judge, TROUBLE_BACKLOG, lane->name, "route %s has %s due, the oldest for %s",
               lane->name, deliveries(judge, lane->due), age_of(judge, lane->oldest_due_at));
}

bool health_examine(struct arena *arena, const struct config *config, struct db *db,
                    struct health *health, struct error *err)
{
    const struct judge judge = { arena, config, health };

    *health = (struct health){ 0 };
    if (!figures_read(db, arena, &health->figures, err))
        return false;
    judge_sweep(&judge);
    for (size_t i = 0; i < health->figures.lanes.count; i++)
        judge_lane(&judge, &health->figures.lanes.items[i]);
    return true;
}
