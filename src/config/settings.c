#include "config/settings.h"

#define ROW(place, owner, name, kind, field)                                                       \
    .section = (place), .key = (name), .type = (kind), .offset = offsetof(owner, field)
#define HOOKWELL(...) ROW(SECTION_HOOKWELL, struct config, __VA_ARGS__)
#define SOURCE(...) ROW(SECTION_SOURCE, struct source, __VA_ARGS__)
#define ROUTE(...) ROW(SECTION_ROUTE, struct route, __VA_ARGS__)
#define SENDER(...) ROW(SECTION_SENDER, struct sender, __VA_ARGS__)
#define CONSOLE(...) ROW(SECTION_CONSOLE, struct console, __VA_ARGS__)

#define DEFAULT_RETRY "30s, 2m, 8m, 32m, 2h, 6h, 12h, 24h, 24h"

const struct setting settings[] = {
    { HOOKWELL("database", SETTING_TEXT, database), .secret = true },
    { HOOKWELL("state_dir", SETTING_PATH, state_dir) },
    { HOOKWELL("public_url", SETTING_BASE_URL, public_url) },
    { HOOKWELL("ca_file", SETTING_PATH, ca_file) },
    { HOOKWELL("lease", SETTING_DURATION, lease), .fallback = "60s", .lowest = SECOND },
    { HOOKWELL("keep", SETTING_DURATION, keep), .fallback = "30d" },
    { HOOKWELL("keep_keys", SETTING_DURATION, keep_keys), .fallback = "90d" },
    { HOOKWELL("spool_limit", SETTING_SIZE, spool_limit), .fallback = "512MiB" },
    { HOOKWELL("alert_exec", SETTING_TEXT, alert_exec) },
    { HOOKWELL("alert_url", SETTING_URL, alert_url), .secret = true },
    { HOOKWELL("web_dir", SETTING_PATH, web_dir) },
    { HOOKWELL("wake", SETTING_BOOLEAN, wake), .fallback = "no" },
    { HOOKWELL("sweep_every", SETTING_DURATION, sweep_every), .fallback = "1m", .lowest = SECOND },

    { SOURCE("provider", SETTING_PROVIDER, verifier.provider) },
    { SOURCE("secret", SETTING_TEXTS, secrets), .secret = true },
    { SOURCE("verify_token", SETTING_TEXT, verifier.verify_token), .secret = true },
    { SOURCE("tolerance", SETTING_INTERVAL, verifier.tolerance), .lowest = SECOND },
    { SOURCE("max_body", SETTING_SIZE, max_body), .lowest = 1, .highest = 256 * MIB },
    { SOURCE("types", SETTING_LIST, types) },
    { SOURCE("retired", SETTING_BOOLEAN, retired), .fallback = "no" },
    { SOURCE("expect_every", SETTING_INTERVAL, expect_every), .fallback = "off", .lowest = SECOND },
    { SOURCE("public_key", SETTING_TEXTS, public_keys), .secret = true },
    { SOURCE("webhook_id", SETTING_TEXT, webhook_id) },
    { SOURCE("url", SETTING_URL, verifier.url) },
    { SOURCE("event_id", SETTING_TEMPLATE, verifier.naming.id) },
    { SOURCE("event_type", SETTING_TEMPLATE, verifier.naming.type) },
    { SOURCE("event_account", SETTING_TEMPLATE, verifier.naming.account) },
    { SOURCE("event_object", SETTING_TEMPLATE, verifier.naming.object) },
    { SOURCE("event_time", SETTING_TEMPLATE, verifier.naming.time) },

    { SOURCE("signature", SETTING_TEMPLATE, scheme.signature) },
    { SOURCE("prefix", SETTING_TEXT, scheme.prefix) },
    { SOURCE("separator", SETTING_TEXT, scheme.separator) },
    { SOURCE("algorithm", SETTING_CHOICE, scheme.algorithm),
      .choices = "hmac-sha256, hmac-sha1, hmac-sha512, sha256, token, basic, ed25519, "
                 "ecdsa-sha256, rsa-sha256" },
    { SOURCE("encoding", SETTING_CHOICE, scheme.encoding), .choices = "hex, base64" },
    { SOURCE("secret_encoding", SETTING_CHOICE, scheme.key_form), .choices = "text, base64, hex" },
    { SOURCE("signs", SETTING_TEMPLATE, scheme.signs) },
    { SOURCE("timestamp", SETTING_TEMPLATE, scheme.timestamp) },
    { SOURCE("unsigned_body", SETTING_BOOLEAN, unsigned_body) },

    { SOURCE("api_base", SETTING_BASE_URL, api.base) },
    { SOURCE("api_key", SETTING_TEXT, api.key), .secret = true },
    { SOURCE("api_timeout", SETTING_DURATION, api.timeout), .fallback = "30s",
      .lowest = MILLISECOND },
    { SOURCE("reconcile", SETTING_INTERVAL, api.interval), .fallback = "off",
      .lowest = MILLISECOND },
    { SOURCE("reconcile_from", SETTING_TIME, api.from) },
    { SOURCE("settle", SETTING_DURATION, api.settle) },
    { SOURCE("overlap", SETTING_DURATION, api.overlap) },
    { SOURCE("fetch", SETTING_BOOLEAN, api.fetch) },
    { SOURCE("account", SETTING_LIST, api.accounts) },
    { SOURCE("repository", SETTING_TEXT, api.repository) },
    { SOURCE("organization", SETTING_TEXT, api.organization) },
    { SOURCE("hook_id", SETTING_TEXT, api.hook_id) },
    { SOURCE("app_id", SETTING_TEXT, api.app_id) },
    { SOURCE("private_key", SETTING_TEXT, api.private_key), .secret = true },
    { SOURCE("shop", SETTING_TEXT, api.shop) },
    { SOURCE("client_id", SETTING_TEXT, api.client_id) },

    { ROUTE("source", SETTING_LIST, sources) },
    { ROUTE("types", SETTING_LIST, types) },
    { ROUTE("match", SETTING_MATCH, matches) },
    { ROUTE("exec", SETTING_TEXT, exec) },
    { ROUTE("url", SETTING_URL, url) },
    { ROUTE("sql", SETTING_TEXT, sql) },
    { ROUTE("secret", SETTING_TEXTS, secrets), .secret = true },
    { ROUTE("sign", SETTING_CHOICE, sign), .fallback = "standard-webhooks",
      .choices = "standard-webhooks, provider" },
    { ROUTE("timeout", SETTING_DURATION, timeout), .fallback = "30s", .lowest = MILLISECOND,
      .highest = 7 * DAY },
    { ROUTE("concurrency", SETTING_NUMBER, concurrency), .fallback = "4", .lowest = 1,
      .highest = 256 },
    { ROUTE("retry", SETTING_DURATIONS, retry), .fallback = DEFAULT_RETRY },
    { ROUTE("stale", SETTING_CHOICE, stale), .fallback = "deliver", .choices = "deliver, skip" },

    { SENDER("timeout", SETTING_DURATION, route.timeout), .fallback = "15s", .lowest = MILLISECOND,
      .highest = HOUR },
    { SENDER("retry", SETTING_DURATIONS, route.retry), .fallback = DEFAULT_RETRY },
    { SENDER("concurrency", SETTING_NUMBER, route.concurrency), .fallback = "16", .lowest = 1,
      .highest = 256 },
    { SENDER("allow_http", SETTING_BOOLEAN, guard.allow_http), .fallback = "no" },
    { SENDER("allow_networks", SETTING_NETWORKS, guard.allowed) },

    { CONSOLE("url", SETTING_BASE_URL, url) },
    { CONSOLE("password_hash", SETTING_TEXT, password_hash), .secret = true },
    { CONSOLE("portal_secret", SETTING_TEXT, portal_secret), .secret = true },
    { CONSOLE("portal_endpoints", SETTING_NUMBER, portal_endpoints), .fallback = "10", .lowest = 1,
      .highest = 1000 },
    { CONSOLE("metrics_token", SETTING_TEXT, metrics_token), .secret = true },
};

const size_t settings_count = COUNT_OF(settings);
