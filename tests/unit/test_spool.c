#include "unit.h"

#include "state/spool_format.h"

/* Never change this: such files may wait on a disk across an upgrade. */
static const struct bytes version_1 =
    RAW("hookwell-spool 1 c69eb8727ac1b9334e270202b8d1633de32d471de584e741bedde8f59f7a86be\n"
        "source 4\ncode\n"
        "event_id 4\n72d3\n"
        "type 4\npush\n"
        "account 8\nacme/api\n"
        "object 13\nacme/api/main\n"
        "fingerprint 0\n\n"
        "headers 9\n{\"a\":\"b\"}\n"
        "query 3\nx=1\n"
        "occurred_at 16\n1700000000000000\n"
        "received_at 16\n1790000000000000\n"
        "wrapped 0\n\n"
        "route 6\ndeploy\n"
        "route 3\nlog\n"
        "body 4\na\0\nb\n"
        "source 4\ncode\n"
        "event_id 1\ne\n"
        "received_at 16\n1790000000000001\n"
        "body 0\n\n");

START_TEST(version_1_stays_readable)
{
    struct event_list events = { 0 };
    struct error err;

    ck_assert_msg(spool_decode(arena, version_1, &events, &err), "%s", err.message);
    ck_assert_uint_eq(events.count, 2);

    const struct event *full = &events.items[0];
    ck_assert_str_eq(full->source, "code");
    ck_assert_str_eq(full->event_id, "72d3");
    ck_assert_str_eq(full->type, "push");
    ck_assert_str_eq(full->account, "acme/api");
    ck_assert_str_eq(full->object, "acme/api/main");
    ck_assert_str_eq(full->fingerprint, "");
    ck_assert_str_eq(full->headers, quoted("{'a':'b'}"));
    ck_assert_str_eq(full->query, "x=1");
    ck_assert_int_eq(full->occurred_at, 1700000000 * SECOND);
    ck_assert_int_eq(full->received_at, NOW);
    ck_assert(full->wrapped);
    ck_assert_uint_eq(full->routes.count, 2);
    ck_assert_str_eq(full->routes.items[1], "log");
    ck_assert(bytes_equal(full->body, BYTES("a\0\nb")));

    const struct event *bare = &events.items[1];
    ck_assert(!bare->type && !bare->occurred_at && !bare->wrapped && !bare->routes.count);
    assert_bytes(bare->body, "");
}
END_TEST

START_TEST(a_file_cut_or_changed_anywhere_yields_nothing)
{
    struct event_list events = { 0 };
    struct error err;

    for (size_t i = 0; i < version_1.len; i++) {
        struct buffer changed = { .arena = arena };
        buffer_add(&changed, version_1);
        changed.data[i] ^= 0x40;
        ck_assert(!spool_decode(arena, buffer_bytes(&changed), &events, &err));
        ck_assert_int_eq(err.kind, ERR_PERMANENT);
        ck_assert(!spool_decode(arena, (struct bytes){ version_1.data, i }, &events, &err));
        ck_assert_int_eq(err.kind, ERR_PERMANENT);
    }
    ck_assert_uint_eq(events.count, 0);
}
END_TEST

void add_spool_tests(TCase *tests)
{
    tcase_add_test(tests, version_1_stays_readable);
    tcase_add_test(tests, a_file_cut_or_changed_anywhere_yields_nothing);
}
