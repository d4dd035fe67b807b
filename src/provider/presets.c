#include "provider/presets.h"

#include <strings.h>

const struct provider provider_custom = {
    .name = "custom",
    .sample = { .type = "test", .body = "{\"id\":\"$ID\",\"type\":\"$TYPE\"}" },
};

static const struct provider *const providers[] = {
    &provider_asaas,        &provider_bitbucket, &provider_discord,
    &provider_gitea,        &provider_github,    &provider_gitlab,
    &provider_lemonsqueezy, &provider_linear,    &provider_mailgun,
    &provider_mercadopago,  &provider_meta,      &provider_paddle,
    &provider_pagarme,      &provider_pagbank,   &provider_paypal,
    &provider_polar,        &provider_sendgrid,  &provider_shopify,
    &provider_slack,        &provider_square,    &provider_standard_webhooks,
    &provider_stripe,       &provider_twilio,    &provider_woocommerce,
    &provider_zoom,
};

const struct provider *provider_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (strcasecmp(providers[i]->name, name) == 0)
            return providers[i];
    if (strcasecmp(name, "forgejo") == 0)
        return &provider_gitea;
    return strcasecmp(name, provider_custom.name) == 0 ? &provider_custom : NULL;
}

struct strings provider_names(struct arena *arena)
{
    struct strings names = { 0 };
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        APPEND(arena, &names, providers[i]->name);
    return names;
}
