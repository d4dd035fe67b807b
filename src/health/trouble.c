#include "health/health.h"

#include "base/text.h"

static const struct {
    const char *name;
    const char *advice;
} kinds[] = {
    [TROUBLE_DATABASE] = { "database", NULL },
    [TROUBLE_SWEEP] = { "sweep", "see that cron runs \"hookwell sweep\"" },
    [TROUBLE_DEAD] = { "dead", "see \"hookwell events --state dead\"" },
    [TROUBLE_BACKLOG] = { "backlog", "speed the handler up, or raise its concurrency" },
    [TROUBLE_ORPHANS] = { "orphans", "bring it back, or run \"hookwell erase --force\" on them" },
    [TROUBLE_RECONCILE] = { "reconcile", NULL },
    [TROUBLE_GAP] = { "gap", NULL },
    [TROUBLE_ENDPOINT] = { "endpoint", "enable, disable or remove it" },
    [TROUBLE_SPOOL] = { "spool", NULL },
    [TROUBLE_DAMAGED] = { "damaged", "look at them, and then remove them" },
    [TROUBLE_QUIET] = { "quiet", "check the webhook at the provider" },
    [TROUBLE_REFUSALS] = { "refusals", "see \"hookwell rejected\"" },
};

const char *trouble_name(enum trouble_kind kind)
{
    return kinds[kind].name;
}

const char *trouble_advice(enum trouble_kind kind)
{
    return kinds[kind].advice;
}

bool trouble_is_critical(enum trouble_kind kind)
{
    return kind == TROUBLE_DATABASE || kind == TROUBLE_SWEEP;
}

bool trouble_is_of_lane(enum trouble_kind kind)
{
    return kind == TROUBLE_DEAD || kind == TROUBLE_BACKLOG || kind == TROUBLE_ORPHANS;
}

const char *trouble_describe(struct arena *arena, const struct trouble *trouble)
{
    const char *advice = trouble->advice;
    return text_printable(arena,
                          bytes_of(arena_printf(arena, "%s%s%s", trouble->message,
                                                advice ? "; " : "", advice ? advice : "")),
                          TEXT_LINE);
}
