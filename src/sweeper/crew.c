#include "sweeper/crew.h"

#include "base/log.h"
#include "config/watch.h"
#include "sweeper/fetch.h"

#include <string.h>

enum {
    LARGEST_BATCH = 256,
    MOST_SENDING = 512, /* within the usual limit of 1024 descriptors */
};

#define QUICK_BATCH (100 * MILLISECOND)
#define JUST_STARTED (20 * MILLISECOND)
#define GATHERING (2 * MILLISECOND)

static struct pace *pace_of(struct crew *crew, const struct route *route)
{
    for (size_t i = 0; i < crew->paces.count; i++)
        if (strcmp(crew->paces.items[i].route, route->name) == 0)
            return &crew->paces.items[i];
    APPEND(&crew->arena, &crew->paces, (struct pace){ arena_strdup(&crew->arena, route->name), 1 });
    return &crew->paces.items[crew->paces.count - 1];
}

static void adjust_pace(struct crew *crew, const struct job *job)
{
    struct pace *pace = pace_of(crew, job->route);
    const usec took = clock_monotonic() - job->started;
    const usec quick = clock_earlier(QUICK_BATCH, job->route->timeout / 8);

    if (job->ending.kind != ENDING_RECORDED || took > 4 * quick)
        pace->batch = pace->batch / 4 + 1;
    else if (took < quick && job->claim->deliveries.count * 2 > (size_t)pace->batch)
        pace->batch = pace->batch * 4 < LARGEST_BATCH ? pace->batch * 4 : LARGEST_BATCH;
}

static void dismiss(struct crew *crew, struct job *job)
{
    if (job->ending.kind == ENDING_NOT_STARTED && !crew->warned) {
        log_line("route %s has to wait: %.*s", job->route->name, BYTES_ARG(job->ending.output));
        crew->warned = true;
    }
    if (job->route->sql)
        adjust_pace(crew, job);
    results_add_ended(&crew->results, job);
    crew->news_at = crew->has_news ? crew->news_at : clock_monotonic();
    crew->has_news = true;
    config_cleanup(&job->config);
    arena_delete(job->claim->arena);
}

static void dismiss_ended(struct crew *crew)
{
    size_t kept = 0;

    for (size_t i = 0; i < crew->jobs.count; i++) {
        struct job *job = crew->jobs.items[i];
        if (job->ending.kind == ENDING_NONE)
            crew->jobs.items[kept++] = job;
        else
            dismiss(crew, job);
    }
    crew->jobs.count = kept;
}

static void interrupt(struct job *job)
{
    job->ending = (struct ending){ .kind = ENDING_INTERRUPTED, .outcome = "interrupted" };
    if (job->fetching)
        api_call_cancel(job->fetch);
    else
        job->handler->abort(job);
}

static void advance(struct job *job)
{
    job->fetching = job->fetching && !fetch_advance(job);
    if (!job->fetching)
        job->handler->advance(job);
}

void crew_interrupt(struct crew *crew)
{
    for (size_t i = 0; i < crew->jobs.count; i++)
        interrupt(crew->jobs.items[i]);
    dismiss_ended(crew);
}

/* A little before the leases end, so that no job overlaps the one that takes over. */
static usec safe_until(const struct crew *crew)
{
    return crew->renewed_at + crew->lease - crew->lease / 10;
}

void crew_advance(struct crew *crew)
{
    const bool expiring = clock_monotonic() >= safe_until(crew);

    for (size_t i = 0; i < crew->jobs.count; i++) {
        struct job *job = crew->jobs.items[i];
        advance(job);
        if (expiring && job->ending.kind == ENDING_NONE)
            interrupt(job);
        else if (expiring && job->ending.kind == ENDING_FAILURE)
            job->ending.kind = ENDING_INTERRUPTED; /* the guardian's doing, most likely */
    }
    dismiss_ended(crew);
    pool_trim(&crew->workshop.pool);
}

usec crew_next_turn(const struct crew *crew)
{
    for (size_t i = 0; crew->has_news && i < crew->jobs.count; i++) {
        const struct job *job = crew->jobs.items[i];
        if (!job->route->sql && job->started > crew->news_at - JUST_STARTED)
            return crew->news_at + GATHERING;
    }
    return crew->has_news ? 0 : NEVER;
}

void crew_watch(const struct crew *crew, struct waiting *waiting)
{
    for (size_t i = 0; i < crew->jobs.count; i++) {
        const struct job *job = crew->jobs.items[i];
        if (job->handler->watch && !job->fetching)
            job->handler->watch(job, waiting);
        waiting_until(waiting, safe_until(crew));
    }
}

static bool renew(struct crew *crew, usec lease, struct error *err)
{
    AUTO(arena) struct arena arena = { 0 };
    const usec now = clock_monotonic();
    struct numbers tokens = { 0 };
    struct numbers held = { 0 };

    for (size_t i = 0; i < crew->jobs.count; i++)
        APPEND(&arena, &tokens, crew->jobs.items[i]->claim->token);
    if (tokens.count && !queue_renew(crew->workshop.db, &arena, &tokens, lease, &held, err))
        return false;

    for (size_t i = 0; i < crew->jobs.count; i++) {
        struct job *job = crew->jobs.items[i];
        bool ours = job->sql; /* which has just committed, or else will fail to */
        for (size_t j = 0; j < held.count && !ours; j++)
            ours = held.items[j] == job->claim->token;
        if (!ours)
            interrupt(job);
    }
    dismiss_ended(crew);
    crew->lease = lease;
    crew->renewed_at = now;
    guardian_set_deadline(&crew->workshop.guardian, safe_until(crew));
    return true;
}

/* Each fetch is a job of its own. */
static bool runs_in_batches(const struct config *config, const struct route *route)
{
    for (size_t i = 0; i < route->sources.count; i++)
        if (fetch_applies(config, route, route->sources.items[i]))
            return false;
    return route->sql;
}

static struct lane_offer offer_for(struct crew *crew, const struct config *config,
                                   const struct route *route)
{
    const bool batches = runs_in_batches(config, route);
    struct lane_offer offer = {
        .lane = route->name,
        .concurrency = route->concurrency,
        .room = route->concurrency,
        .batch = batches ? pace_of(crew, route)->batch : 1,
        .max_tries = (int)route->retry.count + 1,
    };

    if (!batches)
        return offer;

    /* A quick function gains more from one batch than from several connections. In a backlog, the
     * next is claimed while one runs. */
    offer.room = offer.batch == LARGEST_BATCH ? 2 : 1;
    for (size_t i = 0; i < crew->jobs.count && offer.room; i++) {
        const struct job *job = crew->jobs.items[i];
        offer.room -= strcmp(job->claim->lane, route->name) == 0 &&
                      clock_monotonic() < job->started + POOL_PATIENCE;
    }
    return offer;
}

static struct lane_offer offer_for_endpoints(const struct crew *crew, const struct config *config)
{
    const struct route *sender = &config->sender.route;
    struct lane_offer offer = { LANE_OF_ENDPOINTS, sender->concurrency, MOST_SENDING,
                                MOST_SENDING / 2, (int)sender->retry.count + 1 };

    for (size_t i = 0; i < crew->jobs.count; i++)
        if (crew->jobs.items[i]->handler == &handler_endpoint)
            offer.room -= 1 + (int)(crew->jobs.items[i]->claim->deliveries.items[0].payload.len /
                                    QUEUE_SLOT_BYTES);
    return offer;
}

static void hire(struct crew *crew, const struct config *config, struct claim *claim)
{
    const int64_t endpoint = lane_endpoint(claim->lane);
    const struct route *route =
        endpoint ? &config->sender.route : config_route(config, claim->lane);
    struct job *job = NEW(claim->arena, struct job);

    *job = (struct job){
        .workshop = &crew->workshop,
        .config = config_retain(config),
        .route = route,
        .note.id = endpoint,
        .handler = endpoint      ? &handler_endpoint
                   : route->exec ? &handler_exec
                   : route->url  ? &handler_url
                                 : &handler_sql,
        .claim = claim,
        .started = clock_monotonic(),
    };
    APPEND(&crew->arena, &crew->jobs, job);

    struct delivery *first = &claim->deliveries.items[0];
    job->fetching =
        claim->deliveries.count == 1 && fetch_applies(config, route, first->stored.event.source);
    if (job->fetching)
        first->stale = first->skippable = false;
    results_add_skipped(&crew->results, job);
    if (claim->deliveries.count)
        advance(job);
    else
        job->ending.kind = ENDING_RECORDED;
}

/* Behind a pooler, the sweeper's own statement may wait for a connection that one of them holds. */
static void continue_transactions(void *context)
{
    const struct crew *crew = context;

    for (size_t i = 0; i < crew->jobs.count; i++)
        job_continue_transaction(crew->jobs.items[i]);
}

void crew_init(struct crew *crew, struct db *db, bool verbose)
{
    *crew = (struct crew){
        .workshop = { .db = db, .api.net = &crew->workshop.net },
        .results.verbose = verbose,
    };
    db_set_meanwhile(db, continue_transactions, crew);
}

bool crew_turn(struct crew *crew, const struct config *config, bool claiming, struct error *err)
{
    AUTO(arena) struct arena arena = { 0 };
    struct claim_list claims = { 0 };

    if (clock_monotonic() >= crew->renewed_at + crew->lease / 3 && !renew(crew, config->lease, err))
        return false;

    struct turn turn = { .lease = crew->lease, .results = crew->results.list };
    for (size_t i = 0; claiming && i < config->routes.count; i++)
        APPEND(&arena, &turn.offers, offer_for(crew, config, &config->routes.items[i]));
    if (claiming)
        APPEND(&arena, &turn.offers, offer_for_endpoints(crew, config));
    crew->has_news = false;
    if (crew->results.notes.count && !endpoints_note(crew->workshop.db, &crew->results.notes, err))
        return false;
    if ((claiming || turn.results.count) &&
        !queue_turn(crew->workshop.db, &arena, &turn, &claims, err))
        return false;

    results_clear(&crew->results);
    for (size_t i = 0; i < claims.count; i++)
        hire(crew, config, claims.items[i]);
    dismiss_ended(crew);
    return true;
}

bool crew_is_idle(const struct crew *crew)
{
    return crew->jobs.count == 0 && crew->results.list.count == 0 && !crew->has_news;
}

void crew_cleanup(struct crew *crew)
{
    crew_interrupt(crew);
    results_clear(&crew->results);
    pool_cleanup(&crew->workshop.pool);
    guardian_cleanup(&crew->workshop.guardian);
    net_cleanup(&crew->workshop.net);
    arena_cleanup(&crew->workshop.api.arena);
    arena_cleanup(&crew->arena);
}
