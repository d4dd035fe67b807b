/* https://docs.stripe.com/webhooks - snapshot and thin events are signed alike. */
#include "provider/presets.h"

/* The secret starts with "whsec_" as in Standard Webhooks, but here all of it is the key. */
static const struct scheme scheme = {
    .signature = "{header:Stripe-Signature}",
    .separator = ",",
    .prefix = "v1=",
    .timestamp = "{item:t}",
    .signs = "{timestamp}.{body}",
};

const struct provider provider_stripe = {
    .name = "stripe",
    .api = &api_stripe,
    .schemes = { &scheme },
    .tolerance = 5 * MINUTE,
    .retries_for = 30 * DAY, /* by hand, from Stripe's CLI */
    .naming = {
        .id = "{/id}",
        .type = "{/type}",
        .account = "{/account|/context}",
        .object = "{/data/object/id|/related_object/id}",
        .time = "{/created}",
    },
    .sample = {
        .type = "checkout.session.completed",
        .body = "{\"id\":\"$ID\",\"object\":\"event\",\"type\":\"$TYPE\",\"created\":$NOW,"
                "\"livemode\":false,\"data\":{\"object\":{\"id\":\"cs_test_$NUMBER\","
                "\"object\":\"checkout.session\",\"amount_total\":2500,\"currency\":\"usd\"}}}",
    },
};
