#include "unit.h"

#include "base/encoding.h"

/* RFC 4648, section 10. */
static const struct {
    const char *plain, *base64, *hex;
} published[] = {
    { "", "", "" },
    { "f", "Zg==", "66" },
    { "fo", "Zm8=", "666f" },
    { "foobar", "Zm9vYmFy", "666f6f626172" },
};

START_TEST(encodings_agree_with_the_rfc)
{
    ck_assert_str_eq(base64_encode(arena, bytes_of(published[_i].plain)), published[_i].base64);
    ck_assert_str_eq(hex_encode(arena, bytes_of(published[_i].plain)), published[_i].hex);
}
END_TEST

START_TEST(any_bytes_survive_each_encoding)
{
    for (int i = 0; i < 1000; i++) {
        const struct bytes bytes = random_bytes(70, NO_BYTES);
        const char *base64 = base64_encode(arena, bytes);
        const struct bytes unpadded = { base64, strcspn(base64, "=") };

        ck_assert(bytes_equal(base64_decode(arena, bytes_of(base64)), bytes));
        ck_assert(bytes_equal(base64_decode(arena, unpadded), bytes));
        ck_assert(bytes_equal(hex_decode(arena, bytes_of(hex_encode(arena, bytes))), bytes));
        ck_assert(bytes_equal(form_decode(arena, bytes_of(url_encode(arena, bytes))), bytes));
    }
}
END_TEST

static const struct bytes undecodable[] = {
    RAW("a"), RAW("ab=c"), RAW("ab c"), RAW("ab-_"), RAW("abc\0"), RAW("abc\xff"), RAW("ab==="),
};

START_TEST(decoders_refuse_foreign_characters)
{
    assert_bytes(base64_decode(arena, undecodable[_i]), NULL);
    assert_bytes(hex_decode(arena, undecodable[_i]), NULL);
}
END_TEST

static const struct {
    const char *form, *value;
} forms[] = {
    { "x=1&a=b+c%2B%26", "b c+&" }, { "a=1&a=2", "1" },   { "%61=b=c", "b=c" }, { "a", "" },
    { "a=%zz%4", "%zz%4" },         { "aa=1&b=a", NULL }, { "", NULL },
};

START_TEST(a_form_gives_the_first_value_of_a_name)
{
    assert_bytes(form_value(arena, bytes_of(forms[_i].form), "a"), forms[_i].value);
}
END_TEST

void add_encoding_tests(TCase *tests)
{
    ADD_TABLE(tests, encodings_agree_with_the_rfc, published);
    tcase_add_test(tests, any_bytes_survive_each_encoding);
    ADD_TABLE(tests, decoders_refuse_foreign_characters, undecodable);
    ADD_TABLE(tests, a_form_gives_the_first_value_of_a_name, forms);
}
