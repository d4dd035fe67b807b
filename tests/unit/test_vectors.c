/* Requests signed by others, read from $HOOKWELL_VECTORS/PROVIDER.json. */
#include "unit.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *folder;

static const char *field(const struct json *vector, const char *name)
{
    return bytes_dup(arena, json_scalar(arena, json_member(vector, name)));
}

static struct http_request request_in(const struct json *vector)
{
    const struct bytes body = base64_decode(arena, bytes_of(field(vector, "body_base64")));
    struct http_request request = request_of(NULL, field(vector, "query"), body);
    const struct json *headers = json_member(vector, "headers");

    request.method = field(vector, "method");
    JSON_EACH_MEMBER(key, headers) {
        const char *name = bytes_dup(arena, json_scalar(arena, key));
        APPEND(arena, &request.headers, (struct http_header){ name, field(headers, name) });
    }
    return request;
}

/* Why the request is refused, or NULL. */
static const char *refusal_of(const char *provider, const struct json *vector)
{
    const struct http_request request = request_in(vector);
    const bool greets =
        provider_named(provider)->greets_with_get && http_is_method(&request, "GET");
    const char *key = greets ? "secret = unused\nverify_token" : "secret";
    const struct verifier *verifier =
        verifier_of(provider, arena_printf(arena, "%s = %s", key, field(vector, "secret")));
    struct message message = provider_message(arena, verifier, &request);
    struct http_response response = { 0 };

    message.url = bytes_of(field(vector, "url"));
    if (verifier->provider->greet && verifier->provider->greet(verifier, &message, &response))
        return http_is_success(response.status) ? NULL : "the handshake failed";

    const usec now = clock_parse_unix(bytes_of(field(vector, "now")));
    const struct verdict verdict = provider_verify(verifier, &message, now);
    return verdict.kind == VERDICT_GENUINE ? NULL : verdict.reason;
}

START_TEST(every_vector_gets_its_verdict)
{
    const char *provider = provider_names(arena).items[_i];
    const char *path = arena_printf(arena, "%s/%s.json", folder, provider);
    struct strings wrong = { 0 };
    struct bytes text = NO_BYTES;
    struct error err;
    int tried = 0;

    ck_assert_msg(file_read(arena, path, 16 * MIB, &text, &err), "%s", err.message);
    const struct json *vectors = json_parse(arena, text);
    JSON_EACH(vector, vectors) {
        if (strstr(field(vector, "secret"), "whpk_")) /* Ed25519 is not supported */
            continue;
        const char *refusal = refusal_of(provider, vector);
        if (!refusal != !strcmp(field(vector, "expect"), "accept"))
            APPEND(arena, &wrong,
                   arena_printf(arena, "%s (%s)", field(vector, "name"),
                                refusal ? refusal : "accepted"));
        tried++;
    }
    ck_assert_msg(tried > 0, "%s has no vectors", path);
    ck_assert_msg(wrong.count == 0, "%s: %s", provider, text_join(arena, &wrong, ", "));
}
END_TEST

void add_vector_tests(TCase *tests)
{
    AUTO(arena) struct arena scratch = { 0 };

    folder = getenv("HOOKWELL_VECTORS");
    if (folder && access(folder, F_OK) == 0)
        tcase_add_loop_test(tests, every_vector_gets_its_verdict, 0,
                            (int)provider_names(&scratch).count);
    else
        puts("Skipped the signature vectors: HOOKWELL_VECTORS names no folder.");
}
