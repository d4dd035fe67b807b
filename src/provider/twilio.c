/* https://www.twilio.com/docs/usage/webhooks/webhooks-security - the URL and the sorted form are
 * signed. A JSON body is covered by its hash in the query. */
#include "provider/presets.h"

const char *twilio_altered_body(struct message *message)
{
    const struct bytes hash = message_query(message, "bodySHA256");

    return hash.data && !bytes_is_nocase(hash, event_hash_id(message->arena, message->request.body))
               ? "the body does not have the hash that bodySHA256 gives"
               : NULL;
}

#define SCHEME(url, mac)                                                                           \
    &(const struct scheme)                                                                         \
    {                                                                                              \
        .signature = "{header:X-Twilio-Signature}", .signs = url "{fields}", .algorithm = (mac),   \
        .encoding = ENCODING_BASE64, .objection = twilio_altered_body,                             \
    }

/* A message or call that gets no TwiML is logged as an error. */
static void answer_with_twiml(struct message *message, struct http_response *response)
{
    http_reply(message->arena, response, HTTP_OK, "text/xml", bytes_of("<Response/>"));
}

/* Twilio is not consistent about the port. SHA-256 is for its shared keys. */
const struct provider provider_twilio = {
    .name = "twilio",
    .schemes = { SCHEME("{url}", ALGORITHM_HMAC_SHA1), SCHEME("{other_url}", ALGORITHM_HMAC_SHA1),
                 SCHEME("{url}", ALGORITHM_HMAC_SHA256),
                 SCHEME("{other_url}", ALGORITHM_HMAC_SHA256) },
    .retries_for = DAY,
    .naming = { .id = "{header:I-Twilio-Idempotency-Token}",
                .type = "{form:MessageStatus|form:CallStatus|form:SmsStatus|form:EventType}",
                .account = "{form:AccountSid}",
                .object = "{form:MessageSid|form:CallSid}" },
    .acknowledge = answer_with_twiml,
    .sample = { .type = "delivered",
                .body = "AccountSid=AC1&MessageSid=SM$NUMBER&MessageStatus=$TYPE",
                .headers = { { "Content-Type", "application/x-www-form-urlencoded" },
                             { "I-Twilio-Idempotency-Token", "{id}" } } },
};
