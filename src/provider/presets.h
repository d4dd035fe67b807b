/* presets.h - the providers that need code, each in a file of its own. */
#pragma once

#include "provider/api.h"

extern const struct provider provider_github;
extern const struct provider provider_mercadopago;
extern const struct provider provider_meta;
extern const struct provider provider_shopify;
extern const struct provider provider_standard_webhooks;
extern const struct provider provider_stripe;

extern const struct scheme scheme_hub_sha256;
extern const struct scheme scheme_standard_v1;

extern const struct api api_github;
extern const struct api api_mercadopago;
extern const struct api api_shopify;
extern const struct api api_stripe;

/* NULL unless the webhook carries a whole object of a kind that is polled. */
const char *shopify_fingerprint(struct arena *arena, struct bytes topic, const struct json *body);
