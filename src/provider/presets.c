#include "provider/presets.h"

#include <strings.h>

static const struct provider *const providers[] = {
    &provider_github,  &provider_mercadopago,       &provider_meta,
    &provider_shopify, &provider_standard_webhooks, &provider_stripe,
};

const struct provider *provider_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (strcasecmp(providers[i]->name, name) == 0)
            return providers[i];
    return NULL;
}

struct strings provider_names(struct arena *arena)
{
    struct strings names = { 0 };
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        APPEND(arena, &names, providers[i]->name);
    return names;
}
