/* https://www.standardwebhooks.com/ - and Svix, which sends the same under its own header names. */
#include "provider/presets.h"

#include "base/text.h"

#include <string.h>

#define ID "{header:webhook-id|header:svix-id}"

const struct scheme scheme_standard_v1 = {
    .signature = "{header:webhook-signature|header:svix-signature}",
    .separator = " ",
    .prefix = "v1,",
    .timestamp = "{header:webhook-timestamp|header:svix-timestamp}",
    .signs = ID ".{timestamp}.{body}",
    .encoding = ENCODING_BASE64,
    .key_form = KEY_BASE64,
};

/* "invoice.paid" and "invoice.voided" are about the same kind of thing. */
static void name_object(struct message *message, struct event *event)
{
    const struct bytes type = message->type;
    const char *dot = type.data ? memrchr(type.data, '.', type.len) : NULL;

    if (dot)
        message->type = bytes_between(type.data, dot);
    event->object = text_name(message->arena, template_value(message, "{type}/{/data/id}"));
    message->type = type;
}

const struct provider provider_standard_webhooks = {
    .name = "standard-webhooks",
    .schemes = { &scheme_standard_v1 },
    .tolerance = 5 * MINUTE,
    .retries_for = 4 * DAY,
    .accepted = HTTP_NO_CONTENT,
    .unsigned_gets = HTTP_BAD_REQUEST,
    .naming = { .id = ID, .type = "{/type}", .time = "{/timestamp}" },
    .name_event = name_object,
    .sample = {
        .type = "invoice.paid",
        .body = "{\"type\":\"$TYPE\",\"timestamp\":\"$DATE\",\"data\":{\"id\":\"inv_$NUMBER\"}}",
        .headers = { { "webhook-id", "{id}" } },
    },
};
