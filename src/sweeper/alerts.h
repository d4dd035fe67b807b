/* alerts.h - say each trouble when it starts, daily while it lasts, and when it ends.
 *
 * What has been said is kept in state_dir, so that this works while the database is away. */
#pragma once

#include "health/health.h"

/* Returns whether it kept silent about a database that is away, having said so before. */
bool alerts_announce(const struct config *config, const struct health *health);
