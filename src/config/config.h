/* config.h - the configuration, read and checked whole. Nothing changes it afterwards. */
#pragma once

#include "net/guard.h"
#include "provider/api.h"

#include <sys/stat.h>

struct durations {
    LIST_OF(usec);
};

struct source {
    const char *name;
    int line;
    struct verifier verifier;
    struct strings secrets;
    struct strings public_keys;
    const char *webhook_id;
    struct scheme scheme; /* for "provider = custom" */
    bool unsigned_body;
    size_t max_body;
    struct strings types;
    bool retired;
    usec expect_every;
    struct api_settings api;
    bool has_credentials;
};

struct match {
    const char *pointer;
    const char *glob;
};

struct match_list {
    LIST_OF(struct match);
};

enum signing {
    SIGN_STANDARD,
    SIGN_PROVIDER,
};

enum stale_policy {
    STALE_DELIVER,
    STALE_SKIP,
};

struct route {
    const char *name;
    int line;
    struct strings sources;
    struct strings types;
    struct match_list matches;
    const char *exec; /* exactly one of these three is set */
    const char *url;
    const char *sql;
    struct strings secrets;
    enum signing sign;
    usec timeout;
    int concurrency;
    struct durations retry;
    enum stale_policy stale;
};

struct sender {
    struct route route; /* its timeout, retry and concurrency */
    struct guard guard;
};

struct console {
    const char *url;
    const char *password_hash;
    const char *portal_secret;
    const char *metrics_token;
    int portal_endpoints;
};

/* A file that the configuration was read from, as it was then. */
struct config_file {
    const char *path;
    struct stat status;
};

struct config_files {
    LIST_OF(struct config_file);
};

struct config {
    const char *path; /* absolute, like every path here */
    const char *folder;
    struct config_files files;
    struct strings warnings;

    const char *database;
    const char *state_dir;
    const char *public_url;
    const char *ca_file;
    usec lease;
    usec keep;
    usec keep_keys;
    usec sweep_every;
    size_t spool_limit;
    bool wake;
    const char *web_dir;
    const char *alert_exec;
    const char *alert_url;

    struct {
        LIST_OF(struct source);
    } sources;
    struct {
        LIST_OF(struct route);
    } routes;
    struct sender sender;
    struct console console;
};

/* The first of: `given`, $HOOKWELL_CONFIG, the path in .hthookwell beside the program, the
 * user's file, the system's. */
MUST_USE bool config_find(struct arena *arena, const char *given, const char **path,
                          struct error *err);
MUST_USE bool config_follow_pointer(struct arena *arena, const char *pointer, const char **path,
                                    struct error *err);
const char *config_user_path(struct arena *arena);
const char *config_system_path(void);

/* Every failure is ERR_INVALID. `config->files` is filled in even then. */
MUST_USE bool config_load(struct arena *arena, const char *path, struct config *config,
                          struct error *err);

/* The same for text that is already read. */
MUST_USE bool config_parse(struct arena *arena, const char *path, struct bytes text,
                           struct config *config, struct error *err);

/* NULL if there is none of that name. */
const struct source *config_source(const struct config *config, const char *name);
const struct route *config_route(const struct config *config, const char *name);
