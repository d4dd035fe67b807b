/* api_client.h - one call to a source's API, without blocking: token, request, classified reply. */
#pragma once

#include "config/config.h"
#include "net/transfer.h"

struct access_token {
    const char *owner; /* a hash of the credentials that it was got with */
    const char *token;
    usec expires; /* monotonic */
};

/* Start it zeroed, but for `net`. */
struct api_client {
    struct net *net;
    struct arena arena;
    struct {
        LIST_OF(struct access_token);
    } tokens;
};

struct api_call;

/* The call lives in `arena`. */
struct api_call *api_call_start(struct api_client *client, struct arena *arena,
                                const struct config *config, const struct source *source,
                                struct http_request request);

/* NULL while it runs. Unless the outcome is API_OK, the complaint is whole and holds no secret. */
const struct api_reply *api_call_advance(struct api_call *call);

/* Harmless on NULL. */
void api_call_cancel(struct api_call *call);

struct api_context api_context_of(struct arena *arena, const struct source *source);

/* Changes with any setting that decides what is listed, or whether it may be. */
const char *api_recipe_of(struct arena *arena, const struct source *source);
