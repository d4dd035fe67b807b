#include "store/upkeep.h"

#include "store/query.h"

bool upkeep_replay(struct db *db, const struct replay_list *replays, int64_t *queued,
                   struct error *err)
{
    AUTO(arena) struct arena arena = { 0 };
    struct params params = { 0 };

    ADD_COLUMN(&arena, &params, replays, replay, param_bigint(replay->event));
    ADD_COLUMN(&arena, &params, replays, replay, param_text(replay->lane));
    ADD_COLUMN(&arena, &params, replays, replay, param_boolean(replay->forced));
    return db_number(db, "SELECT hookwell.replay($1, $2, $3) AS number", &params, queued, err);
}

bool upkeep_erase(struct db *db, const struct numbers *events, bool cancel, int64_t *erased,
                  struct error *err)
{
    AUTO(arena) struct arena arena = { 0 };
    struct params params = { 0 };

    ADD_COLUMN(&arena, &params, events, event, param_bigint(*event));
    APPEND(&arena, &params, param_boolean(cancel));
    return db_number(db, "SELECT hookwell.erase($1, $2) AS number", &params, erased, err);
}

static bool start_pass(struct db *db, struct retention *pass, struct error *err)
{
    AUTO(rows)
    PGresult *rows = db_query(db, "SELECT source FROM hookwell.stored_source", NULL, err);

    pass->started = true;
    EACH_ROW(row, rows, &pass->arena)
        APPEND(&pass->arena, &pass->sources, row_text(row, "source"));
    return rows != NULL;
}

static bool prune_batch(struct db *db, struct retention *pass, usec keep, usec keep_keys,
                        struct error *err)
{
    const bool keys = pass->step % 2;
    AUTO(rows)
    PGresult *rows =
        db_query(db, "SELECT * FROM hookwell.prune($1, $2, $3, $4, $5)",
                 PARAMS(param_text(pass->sources.items[pass->step / 2]), param_boolean(keys),
                        param_interval(keys ? keep_keys : clock_earlier(keep, keep_keys)),
                        param_time(pass->after_time), param_bigint(pass->after_id)),
                 err);

    pass->after_time = 0;
    EACH_ROW(row, rows, NULL) {
        pass->after_time = row_time(row, "last_time");
        pass->after_id = row_number(row, "last_id");
    }
    if (!pass->after_time)
        pass->step++;
    return rows != NULL;
}

bool upkeep_prune(struct db *db, struct retention *pass, usec keep, usec keep_keys,
                  struct error *err)
{
    const bool succeeded =
        pass->started ? prune_batch(db, pass, keep, keep_keys, err) : start_pass(db, pass, err);

    if (!succeeded || pass->step == 2 * pass->sources.count) {
        arena_cleanup(&pass->arena);
        *pass = (struct retention){ 0 };
    }
    return succeeded;
}
