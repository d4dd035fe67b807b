#include "base/log.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "sweeper/pass.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define LONGEST_WAIT (2 * MINUTE)
#define SPAN (30 * DAY)

enum {
    MOST_FAILURES = 4,
    MOST_RATE_LIMITS = 10,
};

struct backfill {
    const struct invocation *call;
    struct api_client client;
    usec since;
    bool dry_run;
};

struct account {
    struct tally tally;
    const char *failure;
};

static void show_progress(const struct pass *pass)
{
    if (!isatty(STDERR_FILENO))
        return;
    fputs("\r\033[K", stderr);
    if (pass)
        fprintf(stderr, "%s, %s: %" PRId64 " listed, %" PRId64 " recovered%s", pass->source->name,
                pass->stream->name, pass->tally.listed, pass->tally.recovered,
                pass->cursor.failure ? " (waiting)" : "");
}

/* How long to wait before trying again, or NEVER. */
static usec patience(const struct pass *pass)
{
    const int failures = pass->cursor.failures;
    const bool passing = pass->outcome == API_RETRY || pass->outcome == API_BAD_POSITION;

    if (pass->wait > LONGEST_WAIT || failures >= (pass->outcome == API_WAIT ? MOST_RATE_LIMITS
                                                  : passing                 ? MOST_FAILURES
                                                                            : 0))
        return NEVER;
    return pass->wait ? pass->wait : 125 * MILLISECOND << failures;
}

static enum pass_state read_to_the_end(struct pass *pass, struct error *err)
{
    for (int restarts = 0;;) {
        AUTO(arena) struct arena scratch = { 0 };
        struct waiting waiting = { .arena = &scratch, .deadline = NEVER };
        const enum pass_state state = pass_advance(pass, err);
        const usec wait = state == PASS_PAUSED ? patience(pass) : 0;

        /* Counted apart, because the good pages after each restart clear the failures. */
        restarts += state == PASS_PAUSED && pass->outcome == API_BAD_POSITION;
        if (state == PASS_FINISHED || state == PASS_BROKEN || wait == NEVER ||
            restarts >= MOST_FAILURES)
            return state;
        if (state != PASS_WAITING) {
            show_progress(pass);
            waiting_until(&waiting, clock_monotonic() + wait);
        }
        net_wait(pass->client->net, &waiting);
    }
}

/* Lets the sweeps go on from here, unless one of them is at work on the stream. */
static bool share_result(struct pass *pass, const char *postponed_before, usec from, usec until,
                         struct error *err)
{
    const struct cursor mine = pass->cursor;
    struct cursor *cursor = &pass->cursor;
    const usec settled = until - pass->source->api.settle;

    if (!streams_take(pass->db, &pass->arena, cursor, TAKE_IF_FREE, MINUTE, err))
        return false;
    if (!cursor->token)
        return true;
    pass_follow_settings(pass);
    if (!mine.failure && from <= clock_later(pass_usual_start(pass), pass_horizon(pass))) {
        if (cursor->done_until < from)
            pass_note_gap(pass, cursor->done_until, from);
        cursor->done_until = clock_later(cursor->done_until, settled - settled % SECOND);
        cursor->finished_at = clock_now();
        cursor->from = cursor->until = 0;
        cursor->position = NULL;
    }
    /* A sweep may have put more off meanwhile. */
    if (cursor->postponed && !bytes_is(bytes_of(postponed_before), cursor->postponed))
        cursor->postponed = arena_printf(&pass->arena, "%s%s", cursor->postponed,
                                         mine.postponed ? mine.postponed : "");
    else
        cursor->postponed = mine.postponed;
    cursor->warning = mine.warning;
    cursor->failure = mine.failure;
    cursor->failures = mine.failures;
    return streams_save(pass->db, cursor, 0, pass->wait, err);
}

/* Lists from `from` to `until`, in spans that every provider accepts. */
static enum pass_state read_range(struct pass *pass, usec from, usec until, struct error *err)
{
    enum pass_state state = PASS_FINISHED;

    pass->cursor.position = pass->cursor.failure = NULL;
    pass->cursor.failures = 0;
    for (; from <= until && state == PASS_FINISHED; from += SPAN + SECOND) {
        pass->cursor.from = from;
        pass->cursor.until = clock_earlier(until, from + SPAN);
        state = read_to_the_end(pass, err);
    }
    show_progress(NULL);
    return state;
}

static void report_remarks(const struct pass *pass, usec wanted, usec from)
{
    AUTO(arena) struct arena arena = { 0 };
    const char *name = pass->source->name;

    if (wanted < from)
        log_line("source %s: %s before %s are beyond the provider's reach", name,
                 pass->stream->name, clock_format(&arena, from));
    if (pass->cursor.warning)
        log_line("warning: source %s: %s", name, pass->cursor.warning);
}

static bool reconcile_stream(struct backfill *backfill, const struct source *source,
                             const struct stream *stream, const struct cursor *stored,
                             struct account *account, struct error *err)
{
    const struct invocation *call = backfill->call;
    const usec now = clock_now();
    AUTO(pass)
    struct pass pass = {
        .client = &backfill->client,
        .db = call->db,
        .config = call->config,
        .source = source,
        .stream = stream,
        .cursor =
            stored ? *stored : (struct cursor){ source->name, stream->name, .created_at = now },
        .dry_run = backfill->dry_run,
    };

    pass_follow_settings(&pass);
    if (!stored && !backfill->since && !source->api.from && stream == source->api.streams.items)
        log_line("source %s: its first pass starts now; --since reaches further back",
                 source->name);

    const usec wanted = backfill->since ? backfill->since : pass_usual_start(&pass);
    const usec from = clock_later(wanted - wanted % SECOND, pass_horizon(&pass));
    const usec until = now - now % SECOND;
    if (read_range(&pass, from, until, err) == PASS_BROKEN)
        return false;

    report_remarks(&pass, wanted, from);
    account->tally.listed += pass.tally.listed;
    account->tally.unread += pass.tally.unread;
    account->tally.recovered += pass.tally.recovered;
    if (pass.cursor.failure || (pass.cursor.postponed && !pass.dry_run))
        account->failure = arena_printf(
            call->arena, "%s: %s", stream->name,
            pass.cursor.failure ? pass.cursor.failure : "some are listed but cannot be read yet");
    return pass.dry_run || share_result(&pass, stored ? stored->postponed : NULL, from, until, err);
}

static void report(const struct backfill *backfill, const struct source *source,
                   const struct account *account)
{
    struct json_writer *json = backfill->call->json;
    const struct tally *tally = &account->tally;
    const int64_t known = clock_later(tally->listed - tally->recovered - tally->unread, 0);

    if (account->failure)
        log_line("source %s: not finished: %s", source->name, account->failure);
    if (!json) {
        output_line("%s: %" PRId64 " listed, %" PRId64 " known, %" PRId64 " %s", source->name,
                    tally->listed, known, tally->recovered,
                    backfill->dry_run ? "would be recovered" : "recovered");
        return;
    }
    json_open_object(json, NULL);
    json_put_text(json, "source", source->name);
    json_put_number(json, "listed", tally->listed);
    json_put_number(json, "known", known);
    json_put_number(json, "recovered", tally->recovered);
    json_put_text(json, "failure", account->failure);
    json_close_object(json);
}

static bool reconcile_sources(struct invocation *call, struct backfill *backfill,
                              const struct source *only, struct error *err)
{
    struct cursor_list cursors = { 0 };

    if (!streams_list(call->db, call->arena, &cursors, err))
        return false;
    for (size_t i = 0; i < call->config->sources.count; i++) {
        const struct source *source = &call->config->sources.items[i];
        const struct stream_list *streams = &source->api.streams;
        struct account account = { 0 };
        if (only ? source != only : source->api.interval == NEVER || source->retired)
            continue;
        for (size_t j = 0; j < streams->count; j++)
            if (!reconcile_stream(backfill, source, &streams->items[j],
                                  streams_find(&cursors, source->name, streams->items[j].name),
                                  &account, err))
                return false;
        report(backfill, source, &account);
        call->exit_status |= account.failure != NULL;
    }
    return true;
}

static bool check_request(const struct invocation *call, const struct source *only, usec since,
                          struct error *err)
{
    const struct config *config = call->config;
    bool any = only;

    for (size_t i = 0; i < config->sources.count; i++)
        any = any || config->sources.items[i].api.interval != NEVER;
    if (!any) {
        error_set(err, ERR_INVALID, "no source has \"reconcile\" set");
        return error_hint(err, "name one that has credentials");
    }
    if (only && only->api.streams.count == 0)
        return error_set(err, ERR_INVALID, "source %s has nothing to list: %s", only->name,
                         only->verifier.provider->api
                             ? "it lacks credentials, or its types leave everything out"
                             : "its provider has no API for that");
    if (since > clock_now())
        return error_set(err, ERR_INVALID, "--since is in the future");
    if (!since || since >= clock_now() - config->keep_keys || flag_value(call, "force") ||
        flag_value(call, "dry-run"))
        return true;
    error_set(err, ERR_INVALID, "ids are kept for %s, so older events would be handled again",
              units_format_duration(call->arena, config->keep_keys));
    return error_hint(err, "--force does it anyway");
}

static bool run(struct invocation *call, struct error *err)
{
    AUTO(net) struct net net = { 0 };
    struct backfill backfill = { call, { .net = &net }, .dry_run = flag_value(call, "dry-run") };
    const char *name = argument_at(call, 0);
    const struct source *only = name ? argument_source(call, name, err) : NULL;

    if ((name && !only) || !flag_time(call, "since", &backfill.since, err) ||
        !check_request(call, only, backfill.since, err))
        return false;
    for (size_t i = 0; i < call->config->warnings.count; i++)
        log_line("warning: %s", call->config->warnings.items[i]);

    if (call->json)
        json_open_array(call->json, NULL);
    const bool succeeded = reconcile_sources(call, &backfill, only, err);
    if (call->json)
        json_close_array(call->json);
    arena_cleanup(&backfill.client.arena);
    return succeeded;
}

const struct command command_reconcile = {
    .name = "reconcile",
    .arguments = "[SOURCE]",
    .summary = "Ask the provider's API for what the webhook missed, now",
    .details =
        "It reads from the last pass up to the present. The next sweep handles what it finds.",
    .example = "hookwell reconcile payments --since 3d --dry-run",
    .flags =
        (const struct flag[]){
            { .name = "since",
              .value = "TIME",
              .help = "start at a date, a time or a duration ago" },
            { .name = "dry-run", .help = "only count" },
            { .name = "force", .help = "go back beyond keep_keys" },
            { 0 },
        },
    .reports = true,
    .run = run,
};
