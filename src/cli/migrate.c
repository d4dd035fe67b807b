#include "base/log.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "store/schema.h"

static bool run(struct invocation *call, struct error *err)
{
    int previous = 0;

    for (size_t i = 0; i < call->config->warnings.count; i++)
        log_line("warning: %s", call->config->warnings.items[i]);
    if (!schema_migrate(call->db, &previous, err))
        return false;

    if (call->json) {
        json_open_object(call->json, NULL);
        json_put_number(call->json, "previous_version", previous);
        json_put_number(call->json, "version", SCHEMA_VERSION);
        json_close_object(call->json);
    } else if (previous == SCHEMA_VERSION) {
        output_line("The schema is up to date, at version %d.", SCHEMA_VERSION);
    } else {
        output_line("%s the schema \"hookwell\", now at version %d.",
                    previous ? "Upgraded" : "Created", SCHEMA_VERSION);
    }
    return true;
}

const struct command command_migrate = {
    .name = "migrate",
    .summary = "Create or upgrade the schema in the database",
    .details = "It needs no superuser, and is safe to repeat.",
    .example = "hookwell migrate",
    .reports = true,
    .needs = NEEDS_CONFIG,
    .run = run,
};
