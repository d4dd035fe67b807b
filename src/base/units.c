#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>

/* Largest first, up to a row without a name. */
struct unit {
    const char *name;
    int64_t worth;
};

static const struct unit durations[] = {
    { "d", DAY }, { "h", HOUR }, { "m", MINUTE }, { "s", SECOND }, { "ms", MILLISECOND }, { 0 },
};

static const struct unit sizes[] = {
    { "GiB", 1 << 30 }, { "MiB", 1 << 20 }, { "KiB", 1 << 10 }, { "B", 1 }, { "", 1 }, { 0 },
};

static bool parse(struct bytes text, const struct unit *units, int64_t highest, int64_t *value)
{
    size_t digits = 0;
    int64_t number = 0;

    while (digits < text.len && isdigit((unsigned char)text.data[digits]))
        digits++;
    if (!bytes_to_number((struct bytes){ text.data, digits }, &number))
        return false;

    const struct bytes name = bytes_trim((struct bytes){ text.data + digits, text.len - digits });
    for (const struct unit *unit = units; unit->name; unit++) {
        if (bytes_is_nocase(name, unit->name) && number <= highest / unit->worth) {
            *value = number * unit->worth;
            return true;
        }
    }
    return false;
}

bool units_parse_duration(struct bytes text, usec *duration, struct error *err)
{
    if (parse(text, durations, 36500 * DAY, duration))
        return true;
    error_set(err, ERR_INVALID, "\"%.*s\" is not a duration", BYTES_ARG(text));
    return error_hint(err, "write a whole number and a unit, as in 500ms, 30s, 15m, 6h or 30d");
}

bool units_parse_size(struct bytes text, size_t *size, struct error *err)
{
    int64_t value = 0;
    if (parse(text, sizes, (int64_t)(SIZE_MAX / 4), &value)) {
        *size = (size_t)value;
        return true;
    }
    error_set(err, ERR_INVALID, "\"%.*s\" is not a size", BYTES_ARG(text));
    return error_hint(err, "write a whole number and a unit, as in 512KiB, 25MiB or 1GiB");
}

static const char *format(struct arena *arena, int64_t value, const struct unit *unit)
{
    while (value < unit->worth && unit[1].name && unit[1].name[0])
        unit++;

    const int64_t whole = value / unit->worth;
    const int64_t tenths = value % unit->worth * 10 / unit->worth;
    if (whole >= 10 || tenths <= 0)
        return arena_printf(arena, "%" PRId64 "%s", whole, unit->name);
    return arena_printf(arena, "%" PRId64 ".%" PRId64 "%s", whole, tenths, unit->name);
}

const char *units_format_duration(struct arena *arena, usec duration)
{
    return format(arena, duration, durations);
}

const char *units_format_size(struct arena *arena, size_t size)
{
    return format(arena, (int64_t)size, sizes);
}
