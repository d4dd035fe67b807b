/* presets.h - every provider, and what some of them share. */
#pragma once

#include "provider/api.h"

extern const struct provider provider_asaas;
extern const struct provider provider_bitbucket;
extern const struct provider provider_discord;
extern const struct provider provider_gitea;
extern const struct provider provider_github;
extern const struct provider provider_gitlab;
extern const struct provider provider_lemonsqueezy;
extern const struct provider provider_linear;
extern const struct provider provider_mailgun;
extern const struct provider provider_mercadopago;
extern const struct provider provider_meta;
extern const struct provider provider_paddle;
extern const struct provider provider_pagarme;
extern const struct provider provider_pagbank;
extern const struct provider provider_paypal;
extern const struct provider provider_polar;
extern const struct provider provider_sendgrid;
extern const struct provider provider_shopify;
extern const struct provider provider_slack;
extern const struct provider provider_square;
extern const struct provider provider_standard_webhooks;
extern const struct provider provider_stripe;
extern const struct provider provider_twilio;
extern const struct provider provider_woocommerce;
extern const struct provider provider_zoom;

/* A blank, for a source to fill in. */
extern const struct provider provider_custom;

extern const struct api api_github;
extern const struct api api_mercadopago;
extern const struct api api_paddle;
extern const struct api api_shopify;
extern const struct api api_stripe;
extern const struct api api_woocommerce;

extern const struct scheme scheme_hub_sha256;
extern const struct scheme scheme_standard_v1;

#define STANDARD_ID "{header:webhook-id|header:svix-id}"
#define STANDARD_HEADERS(label)                                                                    \
    .signature = "{header:webhook-signature|header:svix-signature}", .separator = " ",             \
    .prefix = (label), .timestamp = "{header:webhook-timestamp|header:svix-timestamp}",            \
    .encoding = ENCODING_BASE64
#define STANDARD_SCHEME(label) STANDARD_HEADERS(label), .signs = STANDARD_ID ".{timestamp}.{body}"

#define BASIC_SCHEME .signature = "{header:Authorization}", .algorithm = ALGORITHM_BASIC

/* The objection of a scheme that signs {fields}, which bodySHA256 in the query empties. */
const char *twilio_altered_body(struct message *message);

#define WOOCOMMERCE_STATE "/status /total"

/* NULL unless the webhook carries a whole object of a kind that is polled. */
const char *shopify_fingerprint(struct arena *arena, struct bytes topic, const struct json *body);
