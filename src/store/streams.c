#include "store/streams.h"

#include "base/crypto.h"
#include "store/query.h"

#include <string.h>

static struct cursor row_cursor(struct row row)
{
    return (struct cursor){
        .source = row_text(row, "source"),
        .stream = row_text(row, "name"),
        .token = row_number(row, "token"),
        .created_at = row_time(row, "created_at"),
        .recipe = row_text(row, "recipe"),
        .start_at = row_time(row, "start_at"),
        .done_until = row_time(row, "done_until"),
        .from = row_time(row, "pass_from"),
        .until = row_time(row, "pass_until"),
        .position = row_text(row, "position"),
        .postponed = row_text(row, "postponed"),
        .finished_at = row_time(row, "finished_at"),
        .failures = (int)row_number(row, "failures"),
        .failure = row_text(row, "failure"),
        .warning = row_text(row, "warning"),
        .gap = row_text(row, "gap"),
        .gap_at = row_time(row, "gap_at"),
    };
}

static const char sql_take[] =
    "INSERT INTO hookwell.stream AS old (source, name, token, lease_until)"
    "VALUES ($1, $2, $3, now() + $4)"
    "    ON CONFLICT (source, name)"
    "    DO UPDATE SET token = excluded.token, lease_until = excluded.lease_until"
    " WHERE old.lease_until <= now()"
    "   AND ($5 OR old.not_before <= now() OR old.recipe IS DISTINCT FROM $6)"
    " RETURNING *";

bool streams_take(struct db *db, struct arena *arena, struct cursor *cursor, enum taking taking,
                  usec lease, struct error *err)
{
    AUTO(rows)
    PGresult *rows =
        db_query(db, sql_take,
                 PARAMS(param_text(cursor->source), param_text(cursor->stream),
                        param_bigint(crypto_random_number() + 1), param_interval(lease),
                        param_boolean(taking == TAKE_IF_FREE), param_text(cursor->recipe)),
                 err);

    cursor->token = 0;
    EACH_ROW(row, rows, arena)
        *cursor = row_cursor(row);
    return rows != NULL;
}

static const char sql_save[] =
    "UPDATE hookwell.stream"
    "   SET lease_until = now() + $4, not_before = now() + $5, recipe = $6, start_at = $7,"
    "       done_until = $8, pass_from = $9, pass_until = $10, position = $11, postponed = $12,"
    "       finished_at = $13, failures = $14, failure = $15, warning = $16, gap = $17, gap_at = "
    "$18"
    " WHERE source = $1 AND name = $2 AND token = $3"
    " RETURNING token AS number";

bool streams_save(struct db *db, struct cursor *cursor, usec lease, usec rest, struct error *err)
{
    return db_number(
        db, sql_save,
        PARAMS(param_text(cursor->source), param_text(cursor->stream), param_bigint(cursor->token),
               param_interval(lease), param_interval(rest), param_text(cursor->recipe),
               param_time(cursor->start_at), param_time(cursor->done_until),
               param_time(cursor->from), param_time(cursor->until), param_text(cursor->position),
               param_text(cursor->postponed), param_time(cursor->finished_at),
               param_integer(cursor->failures), param_text(cursor->failure),
               param_text(cursor->warning), param_text(cursor->gap), param_time(cursor->gap_at)),
        &cursor->token, err);
}

bool streams_list(struct db *db, struct arena *arena, struct cursor_list *cursors,
                  struct error *err)
{
    AUTO(rows) PGresult *rows = db_query(db, "SELECT * FROM hookwell.stream", NO_PARAMS, err);

    EACH_ROW(row, rows, arena)
        APPEND(arena, cursors, row_cursor(row));
    return rows != NULL;
}

const struct cursor *streams_find(const struct cursor_list *cursors, const char *source,
                                  const char *stream)
{
    for (size_t i = 0; i < cursors->count; i++)
        if (strcmp(cursors->items[i].source, source) == 0 &&
            strcmp(cursors->items[i].stream, stream) == 0)
            return &cursors->items[i];
    return NULL;
}

bool streams_keep_news(struct db *db, const char *source, struct api_page *page, struct error *err)
{
    AUTO(arena) struct arena arena = { 0 };
    struct params params = { 0 };

    if (page->count == 0)
        return true;
    APPEND(&arena, &params, param_text(source));
    ADD_COLUMN(&arena, &params, page, item, param_text(item->event.event_id));
    ADD_COLUMN(&arena, &params, page, item, param_text(item->event.object));
    ADD_COLUMN(&arena, &params, page, item, param_time(item->event.occurred_at));
    ADD_COLUMN(&arena, &params, page, item,
               param_text(item->event.polled ? item->event.fingerprint : NULL));

    AUTO(rows)
    PGresult *rows =
        db_query(db, "SELECT place FROM hookwell.news($1, $2, $3, $4, $5) place", &params, err);
    page->count = 0;
    EACH_ROW(row, rows, NULL)
        page->items[page->count++] = page->items[row_number(row, "place") - 1];
    return rows != NULL;
}

static const char sql_note_fetched[] =
    "INSERT INTO hookwell.fetched AS old (source, object, updated_at, fingerprint)"
    "VALUES ($1, $2, $3, $4)"
    "    ON CONFLICT (object, source)"
    "    DO UPDATE SET updated_at = excluded.updated_at, fingerprint = excluded.fingerprint"
    " WHERE old.updated_at <= excluded.updated_at";

bool streams_note_fetched(struct db *db, const struct event *event, const struct fetched *fetched,
                          struct error *err)
{
    return db_run(db, sql_note_fetched,
                  PARAMS(param_text(event->source), param_text(event->object),
                         param_time(fetched->updated_at), param_text(fetched->fingerprint)),
                  err);
}
