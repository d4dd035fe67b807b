#include "provider/template.h"

#include "base/encoding.h"
#include "provider/event.h"

#include <string.h>

struct bytes message_payload(const struct message *message)
{
    return message->payload.data ? message->payload : message->request.body;
}

const struct json *message_json(struct message *message)
{
    if (!message->parsed)
        message->json = json_parse(message->arena, message_payload(message));
    message->parsed = true;
    return message->json;
}

struct bytes message_header(const struct message *message, const char *name)
{
    return bytes_trim(bytes_of(http_header(&message->request.headers, name)));
}

struct bytes message_query(const struct message *message, const char *name)
{
    return form_value(message->arena, bytes_of(message->request.query), name);
}

static struct bytes find_item(const struct message *message, const char *name)
{
    for (size_t i = 0; i < message->items.count; i++) {
        struct bytes value = message->items.items[i];
        if (bytes_is(bytes_trim(bytes_cut(&value, "=")), name))
            return bytes_trim(value);
    }
    return NO_BYTES;
}

static struct bytes find_variable(const struct message *message, struct bytes name)
{
    const struct {
        const char *name;
        struct bytes value;
    } variables[] = {
        { "url", message->url },   { "timestamp", message->timestamp }, { "id", message->id },
        { "type", message->type }, { "account", message->account },
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (bytes_is(name, variables[i].name))
            return variables[i].value;
    return NO_BYTES;
}

static struct bytes find(struct message *message, struct bytes place)
{
    struct arena *arena = message->arena;
    const struct bytes body = message->request.body;
    struct bytes value;

    if (bytes_skip(&place, "lower:"))
        return bytes_lower(arena, find(message, place));
    if (place.len && place.data[0] == '/')
        return json_scalar_at(arena, message_json(message), bytes_dup(arena, place));
    if (bytes_skip(&place, "form:"))
        return form_value(arena, body, bytes_dup(arena, place));
    if (bytes_is(place, "sha256"))
        return bytes_of(event_hash_id(arena, body));

    if (bytes_skip(&place, "header:"))
        value = message_header(message, bytes_dup(arena, place));
    else if (bytes_skip(&place, "query:"))
        value = message_query(message, bytes_dup(arena, place));
    else if (bytes_skip(&place, "item:"))
        value = find_item(message, bytes_dup(arena, place));
    else
        return find_variable(message, place);
    message->read_envelope |= value.len > 0;
    return value;
}

static struct bytes placeholder_value(struct message *message, struct bytes places)
{
    /* An empty body is still a body. */
    if (bytes_is(places, "body"))
        return message->request.body;
    if (bytes_is(places, "payload"))
        return message_payload(message);

    while (places.data) {
        const struct bytes value = find(message, bytes_trim(bytes_cut(&places, "|")));
        if (value.len)
            return value;
    }
    return NO_BYTES;
}

/* Expands from `*at` to the end, or to the "]" that closes an optional part. */
static bool expand(struct message *message, const char **at, struct bytes_list *parts)
{
    bool complete = true;

    while (**at && **at != ']') {
        const char *start = (*at)++;
        struct bytes part = NO_BYTES;

        if (*start == '[') {
            const size_t before = parts->count;
            const struct bytes missing = message->missing;
            if (!expand(message, at, parts))
                parts->count = before;
            message->missing = missing;
            *at += **at == ']';
        } else if (*start == '{') {
            const struct bytes places = { *at, strcspn(*at, "}") };
            *at += places.len;
            *at += **at == '}';
            part = placeholder_value(message, places);
            if (!part.data && complete)
                message->missing = places;
            complete = complete && part.data;
        } else if (*start == '\\' && **at) {
            part = (struct bytes){ **at == 'n' ? "\n" : *at, 1 };
            ++*at;
        } else {
            *at += strcspn(*at, "{[]\\");
            part = bytes_between(start, *at);
        }
        if (part.len)
            APPEND(message->arena, parts, part);
    }
    return complete;
}

bool template_expand(struct message *message, const char *template, struct bytes_list *parts)
{
    message->read_envelope = false;
    return template && expand(message, &template, parts);
}

struct bytes template_value(struct message *message, const char *template)
{
    struct bytes_list parts = { 0 };
    struct buffer whole = { .arena = message->arena };

    if (!template_expand(message, template, &parts))
        return NO_BYTES;
    if (parts.count == 1)
        return parts.items[0];
    for (size_t i = 0; i < parts.count; i++)
        buffer_add(&whole, parts.items[i]);
    return buffer_bytes(&whole);
}

const char *template_place(struct arena *arena, const char *template, const char *kind)
{
    struct bytes rest = bytes_of(template);
    if (!bytes_skip(&rest, "{") || !bytes_skip(&rest, kind))
        return NULL;
    return bytes_dup(arena, bytes_trim((struct bytes){ rest.data, strcspn(rest.data, "|}") }));
}
