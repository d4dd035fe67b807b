/* connect.h - making one libpq connection without blocking. Private to store/. */
#pragma once

#include "store/query.h"

struct connection {
    PGconn *pq; /* NULL until the first step */
    short awaits;
    bool ready;
};

/* Starts connecting, or goes on as far as it can now. False if it failed. */
MUST_USE bool connection_advance(struct connection *connection, const char *conninfo,
                                 struct error *err);
struct pollfd connection_pollfd(const struct connection *connection);
void connection_close(struct connection *connection);
