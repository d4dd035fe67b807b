/* A line for a template, and a request to expand it on. */
#include "fuzz.h"

void fuzz_template(struct arena *arena, struct bytes input)
{
    const char *template = take_line(arena, &input);
    struct message message = {
        .arena = arena,
        .request = request_from(arena, input),
        .secret = bytes_of("secret"),
        .timestamp = bytes_of("1790000000"),
        .type = bytes_of("invoice.paid"),
    };
    struct bytes_list parts = { 0 };
    struct error err;

    if (!template_check(template, &err))
        return;
    message.url = bytes_of("https://example.com:443/in");
    APPEND(arena, &message.items, bytes_of("t=1"));
    template_place(arena, template, "header:");

    /* What is signed in pieces is what is shown whole. */
    const struct bytes whole = template_value(&message, template);
    const bool expanded = template_expand(&message, template, &parts);
    REQUIRE(!whole.len || (expanded && bytes_equal(whole, bytes_join(arena, &parts))));
    REQUIRE(!template_requires(template, "account") || !expanded);
}
