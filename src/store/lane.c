#include "store/lane.h"

#include <inttypes.h>

int64_t lane_endpoint(const char *lane)
{
    struct bytes digits = bytes_of(lane);
    int64_t id = 0;

    return bytes_skip(&digits, "@") && bytes_to_number(digits, &id) ? id : 0;
}

const char *lane_of_endpoint(struct arena *arena, int64_t endpoint)
{
    return arena_printf(arena, "@%" PRId64, endpoint);
}

const char *lane_label(struct arena *arena, const char *lane)
{
    if (lane[0] != '@')
        return lane;
    return lane[1] ? arena_printf(arena, "endpoint %s", lane + 1) : "(endpoints)";
}
