#include "store/sql_handler.h"
#include "sweeper/job.h"

/* One hanging member holds its batch up for no longer than this. */
#define BATCH_TIMEOUT SECOND

/* Beyond the timeout that the server enforces: for connecting, committing and a frozen server. */
#define SERVER_GRACE (5 * SECOND)

struct sql_job {
    struct db *db;
    struct sql_handler *handler;
    enum sql_handler_state state;
    usec deadline;
};

static void start(struct job *job)
{
    struct db *db = pool_borrow(&job->workshop->pool, job->config->database);
    const usec timeout = job->claim->deliveries.count > 1
                             ? clock_earlier(job->route->timeout, BATCH_TIMEOUT)
                             : job->route->timeout;

    if (!db)
        return;
    job->started = clock_monotonic();
    job->sql = NEW(job->claim->arena, struct sql_job);
    *job->sql = (struct sql_job){
        .db = db,
        .handler = sql_handler_start(db, job->claim, job->route->sql, timeout),
        .state = SQL_HANDLER_RUNNING,
        .deadline = job->started + timeout + SERVER_GRACE,
    };
}

static void abort_job(struct job *job)
{
    if (!job->sql)
        return;
    db_disconnect(job->sql->db);
    pool_return(&job->workshop->pool, job->sql->db);
}

/* A restart of the database is not the function's fault, but one that crashes it must not go on
 * for ever. A batch is split either way. */
static bool may_be_to_blame(const struct job *job)
{
    enum {
        MOST_EXCUSED = 5
    };
    const struct delivery *first = &job->claim->deliveries.items[0];
    return job->claim->deliveries.count > 1 || first->attempt - first->tries >= MOST_EXCUSED;
}

void job_continue_transaction(struct job *job)
{
    if (job->sql && job->ending.kind == ENDING_NONE && job->sql->state == SQL_HANDLER_RUNNING)
        job->sql->state = sql_handler_advance(job->sql->handler);
}

static void advance(struct job *job)
{
    static const struct ending endings[] = {
        [SQL_HANDLER_DONE] = { .kind = ENDING_RECORDED, .outcome = "ok" },
        [SQL_HANDLER_FAILED] = { .kind = ENDING_FAILURE, .outcome = "SQL error" },
        [SQL_HANDLER_TIMED_OUT] = { .kind = ENDING_FAILURE, .outcome = "timeout" },
        [SQL_HANDLER_CUT_OFF] = { .kind = ENDING_INTERRUPTED, .outcome = "interrupted" },
        [SQL_HANDLER_NOT_STARTED] = { .kind = ENDING_NOT_STARTED },
    };

    if (!job->sql)
        start(job);
    if (!job->sql)
        return;

    job_continue_transaction(job);
    const enum sql_handler_state state = job->sql->state;
    if (state != SQL_HANDLER_RUNNING) {
        job->ending =
            endings[state == SQL_HANDLER_CUT_OFF && may_be_to_blame(job) ? SQL_HANDLER_FAILED
                                                                         : state];
        job->ending.output = sql_handler_output(job->sql->handler);
        pool_return(&job->workshop->pool, job->sql->db);
    } else if (clock_monotonic() >= job->sql->deadline) {
        job->ending = endings[SQL_HANDLER_TIMED_OUT];
        job->ending.output = bytes_of("the database did not answer");
        abort_job(job);
    }
}

static void watch(const struct job *job, struct waiting *waiting)
{
    if (job->sql)
        waiting_for(waiting, sql_handler_pollfd(job->sql->handler));
    if (job->sql && job->sql->state != SQL_HANDLER_RUNNING)
        waiting_until(waiting, 0);
    waiting_until(waiting, job->sql ? job->sql->deadline : pool_opens_at(&job->workshop->pool));
}

const struct handler handler_sql = { advance, watch, abort_job };
