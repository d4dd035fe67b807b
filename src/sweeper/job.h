/* job.h - one claim at work, under one of the kinds of handler. */
#pragma once

#include "store/endpoints.h"
#include "store/queue.h"
#include "sweeper/api_client.h"
#include "sweeper/guardian.h"
#include "sweeper/pool.h"

/* What all of a sweeper's jobs share. */
struct workshop {
    struct db *db; /* the sweeper's own; for short statements only */
    struct net net;
    struct api_client api;
    struct guardian guardian;
    struct pool pool;
};

enum ending_kind {
    ENDING_NONE, /* still running */
    ENDING_SUCCESS,
    ENDING_RECORDED, /* a success that the handler's own transaction has marked */
    ENDING_FAILURE,
    ENDING_HOPELESS,    /* a failure that no retry would mend */
    ENDING_INTERRUPTED, /* by us, so the try does not count */
    ENDING_NOT_STARTED, /* for want of a process or a connection; `output` says which */
};

struct ending {
    enum ending_kind kind;
    const char *outcome;
    struct bytes output;
    usec wait; /* the least that the other side asks for */
};

/* Lives in its claim's arena. */
struct job {
    struct workshop *workshop;
    const struct config *config;
    const struct route *route;
    const struct handler *handler;
    struct claim *claim;
    usec started; /* monotonic */
    struct ending ending;
    struct endpoint_note note; /* what it showed of its endpoint */

    bool fetching; /* its handler has not started */
    struct api_call *fetch;
    struct process *process;
    struct transfer *transfer;
    struct sql_job *sql;
};

struct handler {
    /* Starts the job or takes it further, without blocking; sets `ending` when it is over. */
    void (*advance)(struct job *job);
    void (*watch)(const struct job *job, struct waiting *waiting);

    /* Stops it now. May set `ending.output`. */
    void (*abort)(struct job *job);
};

extern const struct handler handler_exec;
extern const struct handler handler_url;
extern const struct handler handler_sql;
extern const struct handler handler_endpoint;

void job_fail(struct job *job, const char *outcome, const struct error *err);

/* Takes a SQL handler's transaction further, and leaves its ending to the next advance(). */
void job_continue_transaction(struct job *job);

/* For handlers that are one POST. `guard` is NULL for the operator's own URL. */
void job_post(struct job *job, const char *url, const struct http_request *request,
              const struct guard *guard);
void job_follow_transfer(struct job *job);
void job_cancel_transfer(struct job *job);
