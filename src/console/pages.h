/* pages.h - every page and action. The table in main.c says who may reach each. */
#pragma once

#include "console/layout.h"

/* A failure becomes an error page. */
typedef bool page_handler(struct page *page, struct error *err);

page_handler page_login;
page_handler action_login;
page_handler action_logout;

page_handler page_overview;
page_handler page_events;
page_handler page_event;
page_handler page_dead;
page_handler action_replay;
page_handler action_replay_all;
page_handler page_refused;

/* These serve the operator and, confined to `page->consumer`, the portal. */
page_handler page_endpoints;
page_handler action_enable;
page_handler action_disable;

page_handler page_portal_log;
page_handler page_portal_message;
page_handler action_portal_save;
page_handler action_portal_rotate;
page_handler action_portal_test;
page_handler action_portal_remove;
page_handler action_portal_resend;

page_handler page_health;
page_handler page_metrics;

enum {
    EVENTS_PER_PAGE = 50
};

/* Events that fit `filter`, from the page's "after" on, as a table whose rows link to `target`.
 * `more` is the link to the next page, less its "after". Says how many it showed. */
MUST_USE bool show_events(struct page *page, const struct event_filter *filter, const char *target,
                          const char *more, size_t *shown, struct error *err);

/* Queues the delivery that the form names, and goes to `target`. */
MUST_USE bool replay_one(struct page *page, const struct stored_event *stored, const char *target,
                         struct error *err);
