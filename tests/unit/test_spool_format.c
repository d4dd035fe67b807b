#include "unit.h"

#include "state/spool_format.h"

enum {
    ROUNDS = 300
};

/* Whatever could pass for the format's own framing. */
static const char *random_text(void)
{
    return bytes_dup(arena, random_bytes(12, BYTES("body 01\n-\xff")));
}

static const char *random_text_or_none(void)
{
    return random_below(3) ? random_text() : NULL;
}

static struct event_list random_events(void)
{
    struct event_list events = { 0 };

    for (size_t count = 1 + random_below(4); count--;) {
        struct event event = { .source = random_text() };
        const char **optional[] = { &event.type,        &event.account, &event.object,
                                    &event.fingerprint, &event.headers, &event.query };
        for (size_t i = 0; i < COUNT_OF(optional); i++)
            *optional[i] = random_text_or_none();
        event.event_id = random_text();
        event.occurred_at = ((usec)random_below(3) - 1) * NOW;
        event.received_at = NOW + (usec)random_below(SECOND);
        event.wrapped = random_below(2);
        event.body = random_bytes(random_below(2) * 100, NO_BYTES);
        for (size_t routes = random_below(3); routes--;)
            APPEND(arena, &event.routes, random_text());
        APPEND(arena, &events, event);
    }
    return events;
}

static void assert_same_event(const struct event *read, const struct event *written)
{
    ck_assert_pstr_eq(read->source, written->source);
    ck_assert_pstr_eq(read->event_id, written->event_id);
    ck_assert_pstr_eq(read->type, written->type);
    ck_assert_pstr_eq(read->account, written->account);
    ck_assert_pstr_eq(read->object, written->object);
    ck_assert_pstr_eq(read->fingerprint, written->fingerprint);
    ck_assert_pstr_eq(read->headers, written->headers);
    ck_assert_pstr_eq(read->query, written->query);
    ck_assert_int_eq(read->occurred_at, written->occurred_at);
    ck_assert_int_eq(read->received_at, written->received_at);
    ck_assert(read->wrapped == written->wrapped && bytes_equal(read->body, written->body));
    ck_assert_uint_eq(read->routes.count, written->routes.count);
    for (size_t i = 0; i < read->routes.count; i++)
        ck_assert_str_eq(read->routes.items[i], written->routes.items[i]);
}

static void assert_refused(struct bytes file)
{
    struct event_list events = { 0 };
    struct error err;

    ck_assert(!spool_decode(arena, file, &events, &err) && events.count == 0);
}

START_TEST(any_events_come_back_as_they_were_written)
{
    for (int round = 0; round < ROUNDS; round++) {
        const struct event_list written = random_events();
        struct event_list read = { 0 };
        struct error err;

        ck_assert_msg(spool_decode(arena, spool_encode(arena, &written), &read, &err), "%s",
                      err.message);
        ck_assert_uint_eq(read.count, written.count);
        for (size_t i = 0; i < read.count; i++)
            assert_same_event(&read.items[i], &written.items[i]);
    }
}
END_TEST

START_TEST(a_file_cut_short_or_with_a_bit_flipped_gives_no_events)
{
    for (int round = 0; round < ROUNDS; round++) {
        const struct event_list written = random_events();
        const struct bytes file = spool_encode(arena, &written);
        char *changed = bytes_dup(arena, file);
        const size_t at =
            sizeof "hookwell-spool 1" + random_below(file.len - sizeof "hookwell-spool 1");

        changed[at] = (char)(changed[at] ^ 1 << random_below(8));
        assert_refused((struct bytes){ changed, file.len });
        assert_refused((struct bytes){ file.data, random_below(file.len) });
    }
}
END_TEST

void add_spool_format_tests(TCase *tests)
{
    tcase_add_test(tests, any_events_come_back_as_they_were_written);
    tcase_add_test(tests, a_file_cut_short_or_with_a_bit_flipped_gives_no_events);
}
