#include "sweeper/reconciler.h"

#include "base/crypto.h"
#include "base/text.h"
#include "config/watch.h"

#include <inttypes.h>
#include <stdio.h>

#define LOOK_EVERY (5 * SECOND)
#define LONGEST_SPAN (6 * HOUR)
#define FIRST_BACKOFF (5 * SECOND)
#define LONGEST_WAIT (2 * HOUR)

enum {
    MOST_AT_ONCE = 8
};

/* A leased stream. It lives in an arena of its own. */
struct errand {
    struct arena *arena;
    struct pass pass;
    usec settled; /* the errand is done when the cursor gets here */
    usec saved_at;
    bool over;
};

/* False if there is nothing to list yet. */
static bool open_pass(struct errand *errand)
{
    struct pass *pass = &errand->pass;
    struct cursor *cursor = &pass->cursor;
    const usec horizon = pass_horizon(pass);

    if (cursor->from)
        return true;
    if (cursor->done_until < horizon) {
        pass_note_gap(pass, cursor->done_until, horizon);
        cursor->done_until = horizon;
    }
    if (errand->settled < cursor->done_until)
        return false;
    cursor->from = clock_later(pass_usual_start(pass), horizon);
    cursor->until = pass->source->verifier.provider->api->has_no_time_filter
                        ? errand->settled
                        : clock_earlier(errand->settled, cursor->done_until + LONGEST_SPAN);
    return true;
}

static void close_pass(struct pass *pass)
{
    struct cursor *cursor = &pass->cursor;
    const usec reached = clock_now() - pass->stream->reach;

    /* It was paused for so long that its oldest items expired. */
    if (pass->stream->reach && cursor->done_until < reached)
        pass_note_gap(pass, cursor->done_until, clock_earlier(reached, cursor->until));
    cursor->done_until = clock_later(cursor->done_until, cursor->until);
    cursor->from = cursor->until = 0;
    cursor->finished_at = clock_now();
}

static usec backoff(const struct pass *pass)
{
    const int doublings = pass->cursor.failures < 10 ? pass->cursor.failures - 1 : 9;
    const usec wait = clock_earlier(FIRST_BACKOFF << doublings, pass->source->api.interval);

    if (pass->wait)
        return clock_earlier(pass->wait, LONGEST_WAIT);
    return wait - crypto_random_number() % (wait / 4 + 1);
}

static void print_errand(const struct pass *pass)
{
    AUTO(arena) struct arena arena = { 0 };
    const char *failure = pass->cursor.failure;
    const char *line =
        arena_printf(&arena, "%s: reconciled %s: %" PRId64 " listed, %" PRId64 " recovered%s%s",
                     pass->source->name, pass->stream->name, pass->tally.listed,
                     pass->tally.recovered, failure ? "; paused: " : "", failure ? failure : "");

    puts(text_printable(&arena, bytes_of(line), TEXT_LINE));
    fflush(stdout);
}

static bool let_go(struct reconciler *reconciler, struct errand *errand, usec rest,
                   struct error *err)
{
    errand->over = true;
    reconciler->next_look = clock_earlier(reconciler->next_look, clock_monotonic() + rest);
    if (reconciler->verbose)
        print_errand(&errand->pass);
    return streams_save(reconciler->db, &errand->pass.cursor, 0, rest, err);
}

/* A little less than the interval, or a sweep on the same interval would come just too early. */
static usec usual_rest(const struct pass *pass)
{
    return pass->source->api.interval - pass->source->api.interval / 10;
}

static bool advance(struct reconciler *reconciler, struct errand *errand, bool going_on,
                    struct error *err)
{
    struct pass *pass = &errand->pass;
    const usec lease = pass->config->lease;

    for (;;) {
        const size_t item = pass->next_item;
        const enum pass_state state = pass_advance(pass, err);
        const bool stepped = state != PASS_WAITING || pass->next_item != item;

        if (state == PASS_BROKEN)
            return false;
        if (state == PASS_PAUSED)
            return let_go(reconciler, errand, backoff(pass), err);
        if (state == PASS_FINISHED) {
            close_pass(pass);
            if (pass->cursor.done_until >= errand->settled || !open_pass(errand))
                return let_go(reconciler, errand, usual_rest(pass), err);
        }
        if (stepped && !going_on)
            return let_go(reconciler, errand, 0, err);
        if (state == PASS_WAITING && clock_monotonic() < errand->saved_at + lease / 3)
            return true;

        errand->saved_at = clock_monotonic();
        if (!streams_save(reconciler->db, &pass->cursor, lease, 0, err))
            return false;
        errand->over = !pass->cursor.token;
        if (errand->over)
            return true;
    }
}

static void dismiss_those_over(struct reconciler *reconciler)
{
    size_t kept = 0;

    for (size_t i = 0; i < reconciler->errands.count; i++) {
        struct errand *errand = reconciler->errands.items[i];
        if (!errand->over) {
            reconciler->errands.items[kept++] = errand;
            continue;
        }
        pass_cleanup(&errand->pass);
        config_cleanup(&errand->pass.config);
        arena_delete(errand->arena);
    }
    reconciler->errands.count = kept;
}

bool reconciler_advance(struct reconciler *reconciler, bool going_on, struct error *err)
{
    bool fine = true;

    for (size_t i = 0; i < reconciler->errands.count; i++) {
        struct errand *errand = reconciler->errands.items[i];
        const int64_t before = errand->pass.tally.recovered;
        fine = fine && advance(reconciler, errand, going_on, err);
        errand->over |= !fine;
        reconciler->has_news |= errand->pass.tally.recovered > before;
    }
    dismiss_those_over(reconciler);
    return fine;
}

static bool try_stream(struct reconciler *reconciler, const struct config *config,
                       const struct source *source, const struct stream *stream, struct error *err)
{
    struct arena *arena = arena_new();
    struct errand *errand = NEW(arena, struct errand);
    struct pass *pass = &errand->pass;
    const usec settled = clock_now() - source->api.settle;

    *errand =
        (struct errand){ .arena = arena, .settled = settled - settled % SECOND, .over = true };
    *pass = (struct pass){
        .client = reconciler->client,
        .db = reconciler->db,
        .config = config_retain(config),
        .source = source,
        .stream = stream,
        .cursor = { source->name, stream->name, .recipe = api_recipe_of(arena, source) },
    };
    APPEND(&reconciler->arena, &reconciler->errands, errand);
    if (!streams_take(reconciler->db, arena, &pass->cursor, TAKE_IF_DUE, config->lease, err))
        return false;
    if (!pass->cursor.token)
        return true;

    pass_follow_settings(pass);
    errand->over = false;
    if (!open_pass(errand))
        return let_go(reconciler, errand, usual_rest(pass), err);
    const bool fine = advance(reconciler, errand, true, err);
    errand->over |= !fine;
    return fine;
}

bool reconciler_look(struct reconciler *reconciler, const struct config *config, struct error *err)
{
    bool fine = true;

    if (clock_monotonic() < reconciler->next_look)
        return true;
    reconciler->next_look = clock_monotonic() + LOOK_EVERY;
    for (size_t i = 0; i < config->sources.count; i++) {
        const struct source *source = &config->sources.items[i];
        if (source->api.interval == NEVER || source->retired)
            continue;
        reconciler->next_look =
            clock_earlier(reconciler->next_look, clock_monotonic() + source->api.interval / 2);
        for (size_t j = 0; j < source->api.streams.count && fine; j++) {
            if (reconciler->errands.count < MOST_AT_ONCE)
                fine = try_stream(reconciler, config, source, &source->api.streams.items[j], err);
            else
                reconciler->next_look = 0;
            dismiss_those_over(reconciler);
        }
    }
    return fine;
}

void reconciler_interrupt(struct reconciler *reconciler)
{
    struct error ignored; /* the lease runs out by itself */
    bool reachable = true;

    for (size_t i = 0; i < reconciler->errands.count; i++) {
        reconciler->errands.items[i]->over = true;
        reachable = reachable && let_go(reconciler, reconciler->errands.items[i], 0, &ignored);
    }
    dismiss_those_over(reconciler);
}

void reconciler_cleanup(struct reconciler *reconciler)
{
    reconciler_interrupt(reconciler);
    arena_cleanup(&reconciler->arena);
}
