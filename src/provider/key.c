/* A configured secret or public key, as one scheme's key. */
#include "provider/scheme.h"

#include "base/encoding.h"
#include "base/keys.h"

#include <fnmatch.h>

bool scheme_has_public_key(const struct scheme *scheme)
{
    return scheme->algorithm >= ALGORITHM_ED25519;
}

bool scheme_sends_secret(const struct scheme *scheme)
{
    return scheme->algorithm == ALGORITHM_TOKEN || scheme->algorithm == ALGORITHM_BASIC;
}

static bool is_meant_for(const struct scheme *scheme, const char *secret)
{
    const char *glob = scheme->for_secrets;
    return !glob || (fnmatch(glob + (*glob == '!'), secret, 0) == 0) != (*glob == '!');
}

static bool read_public_key(struct arena *arena, struct bytes text, struct key *key,
                            struct error *err)
{
    const enum algorithm algorithm = key->scheme->algorithm;
    const enum key_type type = algorithm == ALGORITHM_ED25519        ? KEY_TYPE_ED25519
                               : algorithm == ALGORITHM_ECDSA_SHA256 ? KEY_TYPE_EC
                                                                     : KEY_TYPE_RSA;

    key->bytes = keys_read_public(arena, type, key->bytes.len ? key->bytes : text);
    return key->bytes.data ||
           error_set(err, ERR_INVALID, "this is not an %s public key in %s or PEM",
                     type == KEY_TYPE_ED25519 ? "Ed25519"
                     : type == KEY_TYPE_EC    ? "elliptic-curve"
                                              : "RSA",
                     key->scheme->key_form == KEY_HEX ? "hex" : "base64");
}

bool scheme_key(struct arena *arena, const struct scheme *scheme, const char *secret,
                struct key *key, struct error *err)
{
    struct bytes rest = bytes_of(secret);
    const struct bytes first = scheme->key_id ? bytes_cut(&rest, " ") : rest;
    struct bytes text = scheme->key_id == KEY_AFTER_ID ? bytes_trim(rest) : first;

    *key = (struct key){ .scheme = scheme, .bytes = text };
    if (!is_meant_for(scheme, secret))
        return error_set(err, ERR_INVALID, "this is not of the form that the provider issues");
    if (!scheme_has_public_key(scheme) &&
        (fnmatch("whpk_*", secret, 0) == 0 || fnmatch("-----BEGIN *", secret, 0) == 0))
        return error_set(err, ERR_INVALID, "this is a public key, and anyone could sign with it");
    if (scheme->key_id) {
        key->id = scheme->key_id == KEY_AFTER_ID ? first : bytes_trim(rest);
        if (!rest.data || first.data[0] == '-')
            return error_set(err, ERR_INVALID, "the key needs the webhook's id: set webhook_id");
    }

    if (scheme->key_form == KEY_BASE64)
        bytes_skip(&text, scheme_has_public_key(scheme) ? "whpk_" : "whsec_");
    if (scheme->key_form != KEY_TEXT)
        key->bytes = (scheme->key_form == KEY_HEX ? hex_decode : base64_decode)(arena, text);
    if (scheme_has_public_key(scheme))
        return read_public_key(arena, text, key, err);
    if (scheme->algorithm == ALGORITHM_BASIC && !bytes_has(text, ':'))
        return error_set(err, ERR_INVALID, "write a Basic login as user:password");
    return key->bytes.len ||
           error_set(err, ERR_INVALID, "this is not %s",
                     scheme->key_form == KEY_HEX ? "hex" : "\"whsec_\" followed by base64");
}
