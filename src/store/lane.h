/* lane.h - whom a delivery is owed to: a route by its name, or an endpoint as "@ID". */
#pragma once

#include "base/bytes.h"

/* Stands for all endpoints in figures. */
#define LANE_OF_ENDPOINTS "@"

/* 0 for a route. */
int64_t lane_endpoint(const char *lane);
const char *lane_of_endpoint(struct arena *arena, int64_t endpoint);

/* For people: "orders", or "endpoint 5". */
const char *lane_label(struct arena *arena, const char *lane);
