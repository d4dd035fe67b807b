#include "store/connect.h"

#include <string.h>

static void options_cleanup(PQconninfoOption **options)
{
    PQconninfoFree(*options);
}

/* libpq's own complaints about the string quote it, password and all. */
static bool check_conninfo(const char *conninfo, struct error *err)
{
    if (!strchr(conninfo, '=') && !strchr(conninfo, ':'))
        return true; /* a database's name */

    AUTO(options) PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    bool sound = options != NULL;
    for (const PQconninfoOption *option = options; sound && option->keyword; option++) {
        const char *value = option->val ? option->val : "";
        if (strcmp(option->keyword, "host") == 0)
            sound = !*value || !strchr(value + 1, '@');
        else if (strcmp(option->keyword, "port") == 0)
            sound = value[strspn(value, "0123456789, ")] == '\0';
    }
    if (sound)
        return true;
    error_set(err, ERR_INVALID, "the database setting is not a valid connection string");
    return error_hint(err,
                      "write postgresql://user:password@host/name, with any %% @ / or ? in "
                      "the password percent-encoded");
}

static bool start(struct connection *connection, const char *conninfo, struct error *err)
{
    /* Later ones win, so the user's string overrides the first and not the last. */
    const char *const keywords[] = { "fallback_application_name", "dbname", "client_encoding",
                                     NULL };
    const char *const values[] = { "hookwell", conninfo, "UTF8", NULL };

    if (!check_conninfo(conninfo, err))
        return false;
    connection->pq = PQconnectStartParams(keywords, values, 1);
    connection->awaits = POLLOUT;
    return true;
}

struct pollfd connection_pollfd(const struct connection *connection)
{
    return (struct pollfd){ .fd = PQsocket(connection->pq), .events = connection->awaits };
}

bool connection_advance(struct connection *connection, const char *conninfo, struct error *err)
{
    if (!connection->pq && !start(connection, conninfo, err))
        return false;

    while (PQstatus(connection->pq) != CONNECTION_BAD) {
        struct pollfd watch = connection_pollfd(connection);
        if (poll(&watch, 1, 0) <= 0)
            return true;

        const PostgresPollingStatusType status = PQconnectPoll(connection->pq);
        if (status == PGRES_POLLING_FAILED)
            break;
        connection->awaits = status == PGRES_POLLING_READING ? POLLIN : POLLOUT;
        connection->ready = status == PGRES_POLLING_OK && PQsetnonblocking(connection->pq, 1) == 0;
        if (connection->ready)
            return true;
    }
    failure_describe(NULL, connection->pq, err);
    return false;
}

void connection_close(struct connection *connection)
{
    PQfinish(connection->pq);
    *connection = (struct connection){ 0 };
}
