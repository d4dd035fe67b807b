/* scheme.h - one way of signing a request, as data; and checking and making such signatures. */
#pragma once

#include "base/clock.h"
#include "provider/template.h"

enum algorithm {
    ALGORITHM_HMAC_SHA256,
    ALGORITHM_HMAC_SHA1,
    ALGORITHM_HMAC_SHA512,
};

enum encoding {
    ENCODING_HEX,
    ENCODING_BASE64,
};

/* How a configured secret becomes a key. */
enum key_form {
    KEY_TEXT,
    KEY_BASE64, /* after an optional "whsec_" */
};

struct scheme {
    const char *signature; /* template */
    const char *separator; /* between the items of a header that lists several */
    const char *prefix;    /* items without it are not signatures */
    const char *signs;     /* template */
    const char *timestamp; /* template */
    enum algorithm algorithm;
    enum encoding encoding;
    enum key_form key_form;

    /* What a matching signature leaves to check: the reason to refuse, or NULL. */
    const char *(*objection)(struct message *message);
};

struct key {
    const struct scheme *scheme;
    struct bytes bytes;
};

struct key_list {
    LIST_OF(struct key);
};

/* In the order of how far a request got. */
enum verdict_kind {
    VERDICT_ABSENT,
    VERDICT_MALFORMED,
    VERDICT_MISMATCH,
    VERDICT_UNTIMELY,
    VERDICT_GENUINE,
};

struct verdict {
    enum verdict_kind kind;
    const char *reason; /* quotes nothing from the request */
};

enum {
    SCHEME_MAX_SIGNATURES = 16
};

MUST_USE bool scheme_key(struct arena *arena, const struct scheme *scheme, const char *secret,
                         struct key *key, struct error *err);

/* `tolerance` is how far the signed time may be from `now`, or NEVER. */
struct verdict scheme_verify(const struct key *key, struct message *message, usec now,
                             usec tolerance);

/* Puts the time, and a signature for each of `keys` that shares the first one's scheme and that
 * the header has room for, into the message's request. */
MUST_USE bool scheme_sign(const struct key_list *keys, struct message *message, usec now,
                          struct error *err);
