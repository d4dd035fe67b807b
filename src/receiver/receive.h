/* receive.h - one request from a provider: read, verify, store, and only then answer. */
#pragma once

#include "config/config.h"
#include "web/web.h"

void receive(struct arena *arena, const struct config *config, struct web_input *input,
             struct http_request *request, struct http_response *response);

/* Answers 503, and logs why. The cause stays out of the answer. */
void receive_unavailable(struct arena *arena, const struct error *err,
                         struct http_response *response);
