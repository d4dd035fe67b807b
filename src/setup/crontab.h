/* crontab.h - the sweep's line in the user's crontab. */
#pragma once

#include "config/config.h"

const char *crontab_line(struct arena *arena, const struct config *config, const char *program);

/* Adds the line, unless one already sweeps this configuration. `standing` is then that one. */
MUST_USE bool crontab_install(struct arena *arena, const struct config *config, const char *line,
                              const char **standing, struct error *err);
