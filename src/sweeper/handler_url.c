#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "config/routing.h"
#include "sweeper/facts.h"
#include "sweeper/job.h"

#include <fnmatch.h>

enum {
    REPLY_LIMIT = 64 * KIB
};

/* What described the way to us, and what only we may say. */
static bool is_passed_on(const char *name)
{
    static const char *const ours[] = {
        "host",
        "content-length",
        "transfer-encoding",
        "connection",
        "keep-alive",
        "te",
        "trailer",
        "upgrade",
        "expect",
        "accept-encoding",
        "forwarded",
        "x-forwarded-*",
        "x-real-ip",
        "proxy*",
        "http2-settings",
        "via",
        "cdn-loop",
        "cf-*",
        "hookwell-*",
    };

    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (fnmatch(ours[i], name, 0) == 0)
            return false;
    return true;
}

static struct http_request providers_request(struct arena *arena, const struct event *event)
{
    const struct http_headers received = event_unpack_headers(arena, event->headers);
    struct http_request request = {
        .method = "POST",
        .query = event->query ? text_unescape(arena, event->query).data : "",
        .body = event->body,
    };

    http_set_header(arena, &request.headers, "Content-Type", "application/json");
    for (size_t i = 0; i < received.count; i++)
        if (is_passed_on(received.items[i].name))
            http_set_header(arena, &request.headers, received.items[i].name,
                            received.items[i].value);
    return request;
}

static struct http_request standard_request(const struct job *job, const struct delivery *delivery)
{
    struct arena *arena = job->claim->arena;
    const struct event *event = &delivery->stored.event;
    const struct http_headers received = event_unpack_headers(arena, event->headers);
    const char *type = http_header(&received, "content-type");
    const bool as_received = type && delivery->payload.data == event->body.data;
    struct http_request request = { .method = "POST", .query = "", .body = delivery->payload };

    /* Not the delivery's number, which would start again at 1 with a new database. */
    const char *identity =
        arena_printf(arena, "%s/%s/%s", job->route->name, event->source, event->event_id);
    http_set_header(arena, &request.headers, "webhook-id",
                    arena_printf(arena, "msg_%.32s",
                                 hex_encode(arena, crypto_sha256(arena, bytes_of(identity)))));
    http_set_header(arena, &request.headers, "Content-Type",
                    as_received ? type : "application/json");
    return request;
}

static bool start(struct job *job, struct error *err)
{
    struct arena *arena = job->claim->arena;
    const struct route *route = job->route;
    const struct delivery *delivery = &job->claim->deliveries.items[0];
    const struct event *event = &delivery->stored.event;
    struct key_list keys = { 0 };
    struct message message = {
        .arena = arena,
        .request = route->sign == SIGN_PROVIDER ? providers_request(arena, event)
                                                : standard_request(job, delivery),
    };

    message.url = bytes_of(net_url_with_query(arena, route->url, message.request.query));
    if (route->sign == SIGN_PROVIDER && event->wrapped)
        message.payload = delivery->payload;
    if (!routing_keys(arena, route, config_source(job->config, event->source), &keys, err) ||
        !scheme_sign(&keys, &message, clock_now(), err))
        return false;
    facts_add_headers(arena, delivery, &message.request.headers);

    const struct outgoing request = {
        .method = "POST",
        .url = net_url_with_query(arena, route->url, message.request.query),
        .headers = message.request.headers,
        .body = message.request.body,
        .timeout = route->timeout,
        .reply_limit = REPLY_LIMIT,
        .ca_file = job->config->ca_file,
    };
    job->transfer = transfer_start(&job->workshop->net, arena, &request);
    return true;
}

static struct ending ending_of(struct arena *arena, const struct reply *reply)
{
    const struct http_response *response = &reply->response;
    const char *location = http_header(&response->headers, "Location");

    if (reply->state == TRANSFER_RUNNING)
        return (struct ending){ .kind = ENDING_NONE };
    /* The status is the answer, whatever becomes of the body. */
    if (response->status < HTTP_OK)
        return (struct ending){ ENDING_FAILURE,
                                reply->state == TRANSFER_TIMED_OUT ? "timeout" : "unreachable",
                                bytes_of(reply->failure), 0 };
    return (struct ending){
        http_is_success(response->status) ? ENDING_SUCCESS : ENDING_FAILURE,
        arena_printf(arena, "HTTP %d", response->status),
        location && response->status / 100 == 3
            ? bytes_of(arena_printf(arena, "the redirect to %s was not followed", location))
            : response->body,
        http_retry_after(&response->headers, clock_now()),
    };
}

static void advance(struct job *job)
{
    struct arena *arena = job->claim->arena;
    struct error err;

    if (job->transfer)
        job->ending = ending_of(arena, transfer_reply(job->transfer));
    else if (!start(job, &err))
        job->ending = (struct ending){ ENDING_FAILURE, "unsigned",
                                       bytes_copy(arena, bytes_of(err.message)), 0 };
}

static void abort_job(struct job *job)
{
    transfer_cancel(job->transfer);
}

const struct handler handler_url = { .advance = advance, .abort = abort_job };
