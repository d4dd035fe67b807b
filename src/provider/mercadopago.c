/* Mercado Pago signs a manifest of the query's id, a request id and a time, and not the body. */
#include "provider/presets.h"

/* "1;request-id:x" as the id would give the manifest of another, genuine request. */
static const char *ambiguous_manifest(struct message *message)
{
    return bytes_has(message_query(message, "data.id"), ';') ? "data.id holds a semicolon" : NULL;
}

#define SCHEME(id)                                                                                 \
    {                                                                                              \
        .signature = "{header:x-signature}", .separator = ",",                                     \
        .prefix = "v1=", .timestamp = "{item:ts}", .objection = ambiguous_manifest,                \
        .signs = "[id:{" id "};][request-id:{header:x-request-id};]ts:{timestamp};",               \
    }

/* The documentation says the id is signed in lower case; the SDKs say as it is sent. */
static const struct scheme id_as_sent = SCHEME("query:data.id");
static const struct scheme id_in_lower_case = SCHEME("lower:query:data.id");

/* No tolerance: a retry, days later, may keep its timestamp. */
const struct provider provider_mercadopago = {
    .name = "mercadopago",
    .api = &api_mercadopago,
    .schemes = { &id_as_sent, &id_in_lower_case },
    .retries_for = 7 * DAY,
    .naming = {
        /* Topic and data.id alone would make "approved" a repeat of "pending". */
        .id = "[{type}]:[{query:data.id}]:{/id|sha256}[:{/action}]",
        .type = "{query:type|query:topic|/type|/topic}",
        .account = "{/user_id}",
        .object = "{type}/{query:data.id}",
    },
    .sample = {
        .type = "payment",
        .body = "{\"id\":\"$ID\",\"type\":\"$TYPE\",\"action\":\"$TYPE.updated\",\"user_id\":1,"
                "\"live_mode\":false,\"date_created\":\"$DATE\",\"data\":{\"id\":\"$NUMBER\"}}",
        .query = "[data.id={/data/id}&]type={/type|type}",
        .headers = { { "x-request-id", "{id}" } },
    },
};
