/* schema.h - the schema's version, and migrating to it. */
#pragma once

#include "store/db.h"

/* The number of files in sql/. */
enum {
    SCHEMA_VERSION = 8
};

/* Fails unless the database has exactly this program's version. */
MUST_USE bool schema_expect(struct db *db, struct error *err);

/* Applies what is missing, all or nothing. Safe to repeat, and to run twice at once. */
MUST_USE bool schema_migrate(struct db *db, int *previous_version, struct error *err);
