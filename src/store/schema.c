#include "store/schema.h"

#include "store/query.h"

bool schema_expect(struct db *db, struct error *err)
{
    return db_run(db, "SELECT hookwell.expect_schema($1)", PARAMS(param_integer(SCHEMA_VERSION)),
                  err);
}
