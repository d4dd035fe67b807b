/* https://shopify.dev/docs/apps/build/webhooks - no header is signed. The "Events" variant sends
 * the same headers without "X-". */
#include "provider/presets.h"

#include "base/text.h"

#define HEADER(name) "header:X-Shopify-" name "|header:Shopify-" name

static const struct scheme scheme = {
    .signature = "{" HEADER("Hmac-Sha256") "}",
    .signs = "{body}",
    .encoding = ENCODING_BASE64,
};

/* The body is the bare resource; only the topic tells of which kind. */
static void name_object(struct message *message, struct event *event)
{
    const struct bytes topic = message->type;
    struct bytes rest = topic;

    message->type = bytes_cut(&rest, "/");
    event->object =
        text_name(message->arena,
                  template_value(message, "{account}/{type}/{/id|header:Shopify-Resource-Id}"));
    message->type = topic;
    event->fingerprint = shopify_fingerprint(message->arena, topic, event->json);
}

const struct provider provider_shopify = {
    .name = "shopify",
    .api = &api_shopify,
    .schemes = { &scheme },
    .retries_for = 4 * HOUR,
    .naming = {
        .id = "{" HEADER("Webhook-Id") "}",
        .type = "{" HEADER("Topic") "}[/{header:Shopify-Action}]",
        .account = "{" HEADER("Shop-Domain") "}",
        .time = "{/updated_at|" HEADER("Triggered-At") "}",
    },
    .name_event = name_object,
    .sample = {
        .type = "orders/paid",
        .body = "{\"id\":$NUMBER,\"updated_at\":\"$DATE\",\"total_price\":\"25.00\"}",
        .headers = {
            { "X-Shopify-Webhook-Id", "{id}" },
            { "X-Shopify-Topic", "{type}" },
            { "X-Shopify-Shop-Domain", "example.myshopify.com" },
            { "X-Shopify-API-Version", "2026-10" },
        },
    },
};
