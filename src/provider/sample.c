#include "provider/provider.h"

#include "base/crypto.h"
#include "base/json_write.h"
#include "provider/place.h"
#include "provider/presets.h"

#include <inttypes.h>

static const char *inside_json_string(struct arena *arena, const char *text)
{
    struct json_writer *json = json_writer_new(arena);
    json_put_text(json, NULL, text);
    const struct bytes quoted = json_writer_bytes(json);
    return bytes_dup(arena, (struct bytes){ quoted.data + 1, quoted.len - 2 });
}

/* The same for the same id, so that a repeated id is a repeated event. */
static int64_t number_for(struct arena *arena, const char *id)
{
    const struct bytes hash = crypto_sha256(arena, bytes_of(id));
    int64_t number = 0;
    for (size_t i = 0; i < 5; i++)
        number = number << 8 | (unsigned char)hash.data[i];
    return number;
}

static struct bytes fill_in(struct arena *arena, const char *body, const char *id, const char *type,
                            usec now)
{
    const struct {
        const char *name;
        const char *value;
    } blanks[] = {
        { "ID", inside_json_string(arena, id) },
        { "TYPE", inside_json_string(arena, type) },
        { "NUMBER", arena_printf(arena, "%" PRId64, number_for(arena, id)) },
        { "NOW", arena_printf(arena, "%" PRId64, now / SECOND) },
        { "DATE", clock_format(arena, now) },
    };
    struct buffer out = { .arena = arena };
    struct bytes rest = bytes_of(body);

    for (buffer_add(&out, bytes_cut(&rest, "$")); rest.data;
         buffer_add(&out, bytes_cut(&rest, "$")))
        for (size_t i = 0; i < COUNT_OF(blanks); i++)
            if (bytes_skip(&rest, blanks[i].name))
                buffer_add_text(&out, blanks[i].value);
    return buffer_bytes(&out);
}

/* Gives `value` to the places that `template` needs and the request lacks. */
static void fill_gaps(struct message *message, const char *template, const char *value)
{
    enum {
        MOST_GAPS = 8
    };

    for (int i = 0; template && i < MOST_GAPS && !template_value(message, template).data; i++)
        place_put(message, arena_printf(message->arena, "{%.*s}", BYTES_ARG(message->missing)),
                  value, false);
}

static bool is_custom_form(struct arena *arena, const struct verifier *verifier)
{
    return verifier->provider->sample.body == provider_custom.sample.body &&
           (template_place(arena, verifier->naming.id, "form:") ||
            template_place(arena, verifier->naming.type, "form:") ||
            template_place(arena, verifier->provider->schemes[0]->signature, "form:"));
}

struct http_request provider_sample(struct arena *arena, const struct verifier *verifier,
                                    const char *id, const char *type, struct bytes body, usec now)
{
    const struct sample *sample = &verifier->provider->sample;
    struct message message = {
        .arena = arena,
        .request = { .method = "POST", .path = "", .query = "" },
        .url = bytes_of(verifier->url),
        .secret = bytes_of("not a gap"),
        .timestamp = bytes_of("0"),
        .id = bytes_of(id),
        .type = bytes_of(type ? type : sample->type),
    };
    struct http_request *request = &message.request;

    request->body = body.data ? body : fill_in(arena, sample->body, id, message.type.data, now);
    http_set_header(arena, &request->headers, "Content-Type", "application/json");
    if (!body.data && is_custom_form(arena, verifier)) {
        request->body = bytes_of("");
        http_set_header(arena, &request->headers, "Content-Type",
                        "application/x-www-form-urlencoded");
    }
    for (size_t i = 0; i < COUNT_OF(sample->headers) && sample->headers[i].name; i++) {
        const struct bytes value = template_value(&message, sample->headers[i].value);
        if (value.data)
            http_set_header(arena, &request->headers, sample->headers[i].name,
                            bytes_dup(arena, value));
    }
    const struct bytes query = template_value(&message, sample->query);
    if (query.data)
        request->query = bytes_dup(arena, query);
    fill_gaps(&message, verifier->naming.type, message.type.data);
    fill_gaps(&message, verifier->naming.id, id);
    fill_gaps(&message, verifier->provider->schemes[0]->signs, id);
    return *request;
}
