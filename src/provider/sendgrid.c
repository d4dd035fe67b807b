/* A request is an array of events, and a retry may be grouped differently. */
#include "provider/presets.h"

static const struct scheme scheme = {
    .signature = "{header:X-Twilio-Email-Event-Webhook-Signature}",
    .timestamp = "{header:X-Twilio-Email-Event-Webhook-Timestamp}",
    .signs = "{timestamp}{body}",
    .algorithm = ALGORITHM_ECDSA_SHA256,
    .encoding = ENCODING_BASE64,
    .key_form = KEY_BASE64,
};

static const struct naming naming_of_item = { .id = "{/sg_event_id}",
                                              .type = "{/event}",
                                              .object = "{/sg_message_id}",
                                              .time = "{/timestamp}" };

static bool split(struct message *message, const struct event *whole, struct event_list *events,
                  struct error *err)
{
    size_t count = 0;

    JSON_EACH(item, whole->json) {
        struct event event = *whole;
        if (++count > PROVIDER_MAX_BATCH)
            return error_set(err, ERR_PERMANENT, "the batch has more than %d items",
                             PROVIDER_MAX_BATCH);
        event.body = json_raw(item);
        event.json = item;
        provider_name_item(&naming_of_item, message, &event);
        APPEND(message->arena, events, event);
    }
    return true;
}

const struct provider provider_sendgrid = {
    .name = "sendgrid",
    .schemes = { &scheme },
    .retries_for = DAY,
    .split = split,
};
