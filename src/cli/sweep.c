#include "sweeper/sweep.h"
#include "cli/commands.h"

static bool run(struct invocation *call, struct error *err)
{
    struct sweep_options options = {
        .config_path = flag_value(call, "config"),
        .verbose = flag_value(call, "verbose"),
        .woken = flag_value(call, "woken"),
    };

    if (bytes_is(bytes_of(flag_value(call, "for")), "forever"))
        options.duration = NEVER;
    else if (!flag_duration(call, "for", &options.duration, err))
        return false;
    return sweep_run(&options, err);
}

const struct command command_sweep = {
    .name = "sweep",
    .summary = "Do what is due; cron runs this",
    .details = "It prints nothing when all is well. A handler's failure is not the sweep's.",
    .example = "* * * * * hookwell sweep --for 55s",
    .flags =
        (const struct flag[]){
            { .name = "for",
              .value = "DURATION",
              .help = "keep watching that long, or \"forever\"" },
            { .name = "verbose", .letter = 'v', .help = "print a line for each delivery" },
            { .name = "woken", .help = "only deliver; the receiver passes this, for \"wake\"" },
            { 0 },
        },
    .needs = NEEDS_NOTHING, /* it follows the configuration by itself */
    .run = run,
};
