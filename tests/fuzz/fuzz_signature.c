/* A line for the signature, one for the timestamp, and a body or none for the provider's sample.
 * Every scheme of every provider gets them, each in the place where it looks. */
#include "fuzz.h"

#include "base/text.h"
#include "provider/place.h"

/* Each scheme takes the first that fits. The private keys were thrown away. */
static const char *const secrets[] = {
    "whsec_bm90IGluIHRoZSBjb3JwdXM=",
    "user:not-in-the-corpus",
    "e5732861035003b2af15cf1b669af6a4148865bbde933c630b00967bf7e448d4",
    "whpk_5XMoYQNQA7KvFc8bZpr2pBSIZbvekzxjCwCWe/fkSNQ=",
    "whpk_5XMoYQNQA7KvFc8bZpr2pBSIZbvekzxjCwCWe/fkSNQ= receiver-1",
    ("MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEqBZbAvyuqGCymSBhJcLZlsqN2d+Lo3dCx3t3hA9eE3MP"
     "Mx22I8Jl3nzoCIxqJj/StEvcYzo7NGqf2dgPUmLFqg=="),
    ("WH-1 "
     "MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAptltuU+TpHX+RN1uWCR3ctFNdg5jX6IRk/Ls"
     "cf4ghJgrA74F2zbsqSiUObhc8rg9jwm7Rsx2PEY3N3nsmg0qjo/wD6dTotCxCcfupzs4pycMP/Sgy+hY"
     "gmxZxTY5K6SQMprla07rPNQsMB2G0+KnQiSV8ttSdyfMRDriKGNBjyDA0f86Uaz01rZP8cbt4pZjaTQ6"
     "USRHkR+WSPWSH0YLz5wZqq4oSktcobJgUiG3O0/Ber++gc45pw5AcN36ZlfCMUSc5v8UqWmMEMvbF7wi"
     "6+L3ZcpujdUe/1i32+nzZdmPV5seBdpRIf6HvIN6FLtGozTeDODQWqS25MxGOrZg9wIDAQAB"),
};

static struct key_list keys_of_every_scheme(void)
{
    static struct arena arena;
    static struct key_list keys;
    struct error err;

    if (keys.count)
        return keys;
    const struct strings names = provider_names(&arena);
    for (size_t i = 0; i < names.count; i++) {
        const struct provider *provider = provider_named(names.items[i]);
        for (size_t j = 0; j < COUNT_OF(provider->schemes) && provider->schemes[j]; j++) {
            struct key key;
            size_t tried = 0;
            while (!scheme_key(&arena, provider->schemes[j], secrets[tried], &key, &err))
                REQUIRE(++tried < COUNT_OF(secrets));
            APPEND(&arena, &keys, key);
        }
    }
    return keys;
}

static void forge(struct arena *arena, const struct provider *provider, const struct key *key,
                  struct bytes input)
{
    const struct verifier verifier = { .provider = provider, .url = "https://example.com/in" };
    const char *signature = take_line(arena, &input);
    const char *timestamp = take_line(arena, &input);
    const struct http_request request =
        provider_sample(arena, &verifier, "1", NULL, input.len ? input : NO_BYTES, NOW);
    struct message message = provider_message(arena, &verifier, &request);

    if (key->scheme->timestamp)
        place_put(&message, key->scheme->timestamp,
                  text_printable(arena, bytes_of(timestamp), TEXT_LINE), false);
    place_put(&message, key->scheme->signature,
              text_printable(arena, bytes_of(signature), TEXT_LINE), false);
    message = provider_message(arena, &verifier, &message.request);

    const struct verdict verdict = scheme_verify(key, &message, NOW, 5 * MINUTE);
    REQUIRE(verdict.kind <= VERDICT_MISMATCH && verdict.reason);
}

void fuzz_signature(struct arena *arena, struct bytes input)
{
    const struct strings names = provider_names(arena);
    const struct key *key = keys_of_every_scheme().items;

    for (size_t i = 0; i < names.count; i++) {
        const struct provider *provider = provider_named(names.items[i]);
        for (size_t j = 0; j < COUNT_OF(provider->schemes) && provider->schemes[j]; j++)
            forge(arena, provider, key++, input);
    }
}
