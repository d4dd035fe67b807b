#include "receiver/intake.h"

#include "store/inbox.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#define COMMIT_TIMEOUT (4 * SECOND)
#define IDLE_CONNECTION (10 * SECOND)

enum {
    BATCH_EVENTS = 256,
    BATCH_BYTES = MIB,
};

/* A request in line. It lives on its own thread's stack. */
struct waiter {
    struct waiter *next;
    const struct config *config;
    const struct event_list *events;
    struct error *err;
    sem_t woken; /* when it is settled, or first in line */
    bool settled;
    bool stored;
};

/* Whoever is first in line commits, for itself and those behind it, and alone uses `db`. */
static struct {
    pthread_mutex_t lock;
    struct waiter *first;
    struct waiter *last;
    struct db *db;
    usec last_used;
} line = { .lock = PTHREAD_MUTEX_INITIALIZER };

static size_t weight_of(const struct event_list *events)
{
    size_t bytes = 0;
    for (size_t i = 0; i < events->count; i++)
        bytes += events->items[i].body.len;
    return bytes;
}

/* The last waiter that fits into one commit with `first`. */
static struct waiter *end_of_batch(struct waiter *first)
{
    struct waiter *last = first;
    size_t count = first->events->count;
    size_t bytes = weight_of(first->events);

    pthread_mutex_lock(&line.lock);
    for (struct waiter *next = first->next; next && next->config == first->config;
         next = next->next) {
        count += next->events->count;
        bytes += weight_of(next->events);
        if (count > BATCH_EVENTS || bytes > BATCH_BYTES)
            break;
        last = next;
    }
    pthread_mutex_unlock(&line.lock);
    return last;
}

/* The waiter after `waiter` in the batch that ends at `last`. */
static struct waiter *following(const struct waiter *waiter, const struct waiter *last)
{
    return waiter == last ? NULL : waiter->next;
}

static void commit(struct waiter *first, const struct waiter *last)
{
    AUTO(arena) struct arena arena = { 0 };
    struct event_list batch = { 0 };
    struct error err;

    for (const struct waiter *waiter = first; waiter; waiter = following(waiter, last))
        for (size_t i = 0; i < waiter->events->count; i++)
            APPEND(&arena, &batch, waiter->events->items[i]);

    const bool stored = inbox_store(line.db, &batch, NULL, &err);
    for (struct waiter *waiter = first; waiter; waiter = following(waiter, last)) {
        waiter->stored = stored;
        /* One odd request must not fail the others. */
        if (!stored && err.kind == ERR_PERMANENT && first != last)
            commit(waiter, waiter);
        else if (!stored)
            *waiter->err = err;
    }
}

static void lead(struct waiter *first)
{
    struct waiter *last = end_of_batch(first);

    if (!line.db) {
        line.db = db_new(first->config->database);
        db_set_timeout(line.db, COMMIT_TIMEOUT);
    }
    db_point_at(line.db, first->config->database);
    commit(first, last);

    pthread_mutex_lock(&line.lock);
    struct waiter *successor = line.first = last->next;
    line.last_used = clock_monotonic();
    pthread_mutex_unlock(&line.lock);

    /* The successor first, so that the database works while the others answer. */
    if (successor)
        sem_post(&successor->woken);
    for (struct waiter *waiter = following(first, last); waiter;) {
        struct waiter *next = following(waiter, last); /* a woken waiter is gone at once */
        waiter->settled = true;
        sem_post(&waiter->woken);
        waiter = next;
    }
}

bool intake_store(const struct config *config, const struct event_list *events, struct error *err)
{
    struct waiter self = { .config = config, .events = events, .err = err };

    sem_init(&self.woken, 0, 0);
    pthread_mutex_lock(&line.lock);
    const bool alone = !line.first;
    *(alone ? &line.first : &line.last->next) = &self;
    line.last = &self;
    pthread_mutex_unlock(&line.lock);

    while (!alone && sem_wait(&self.woken) != 0)
        continue;
    if (!self.settled)
        lead(&self);
    sem_destroy(&self.woken);
    return self.stored; /* NOLINT(clang-analyzer-core.StackAddressEscape): out of line by now */
}

void intake_idle(void)
{
    pthread_mutex_lock(&line.lock);
    if (!line.first && clock_monotonic() - line.last_used > IDLE_CONNECTION)
        db_cleanup(&line.db);
    pthread_mutex_unlock(&line.lock);
}

void intake_close(void)
{
    db_cleanup(&line.db);
}
