#include "store/schema.h"

#include "base/embedded.h"
#include "store/query.h"

extern const struct embedded migrations[];

/* An administrator may have made the schema for a role that could not, so look before creating. */
static const char sql_begin[] =
    "BEGIN ISOLATION LEVEL READ COMMITTED;"
    "SET LOCAL statement_timeout = 0;"
    "SELECT pg_advisory_xact_lock(1752133483, 0);"
    "DO $$ BEGIN"
    "    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'hookwell') THEN"
    "        CREATE SCHEMA hookwell;"
    "    END IF;"
    " END $$;"
    "CREATE TABLE IF NOT EXISTS hookwell.migration ("
    "    version integer PRIMARY KEY,"
    "    name text NOT NULL,"
    "    applied_at timestamptz NOT NULL DEFAULT now())";

static const char sql_version[] = "SELECT max(version) AS number FROM hookwell.migration";
static const char sql_note[] = "INSERT INTO hookwell.migration (version, name) VALUES ($1, $2)";

static bool apply_missing(struct db *db, int *previous_version, struct error *err)
{
    int64_t installed = 0;

    if (!db_run(db, sql_begin, NULL, err) ||
        !db_number(db, sql_version, NO_PARAMS, &installed, err))
        return false;
    *previous_version = (int)installed;

    for (int version = *previous_version + 1; version <= SCHEMA_VERSION; version++) {
        const struct embedded *file = &migrations[version - 1];
        if (!db_run(db, file->content.data, NULL, err) ||
            !db_run(db, sql_note, PARAMS(param_integer(version), param_text(file->name)), err))
            return error_prefix(err, "%s", file->name);
    }
    return schema_expect(db, err) && db_run(db, "COMMIT", NULL, err);
}

bool schema_migrate(struct db *db, int *previous_version, struct error *err)
{
    /* Connecting has a time limit; a migration of a large table has none. */
    if (!db_run(db, "SELECT 1", NULL, err))
        return false;
    db_set_timeout(db, NEVER);
    if (apply_missing(db, previous_version, err))
        return true;
    db_disconnect(db);
    return false;
}
