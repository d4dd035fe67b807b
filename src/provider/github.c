/* https://docs.github.com/webhooks - no header is signed, and there is no timestamp. */
#include "provider/presets.h"

#include "base/text.h"

const struct scheme scheme_hub_sha256 = {
    .signature = "{header:X-Hub-Signature-256}",
    .prefix = "sha256=",
    .signs = "{body}",
};

static void name_object(struct message *message, struct event *event)
{
    /* Events other than a push have a `ref` too, but it is a short name. */
    static const struct {
        const char *only_with;
        const char *object;
        const char *time;
    } kinds[] = {
        { "/pull_request", "{account}/pull_request/{/pull_request/number|/number|/pull_request/id}",
          "{/pull_request/updated_at}" },
        { "/issue", "{account}/issue/{/issue/number|/issue/id}", "{/issue/updated_at}" },
        { NULL, "{account}/{/ref}", "{/repository/pushed_at}" },
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].only_with ? !json_at(event->json, kinds[i].only_with)
                               : !bytes_is(message->type, "push"))
            continue;
        event->object = text_name(message->arena, template_value(message, kinds[i].object));
        event->occurred_at = clock_parse(template_value(message, kinds[i].time));
        return;
    }
}

const struct provider provider_github = {
    .name = "github",
    .api = &api_github,
    .schemes = { &scheme_hub_sha256 },
    .retries_for = 7 * DAY, /* by hand, on Enterprise Server */
    .max_body = 25 * MIB,
    .wraps_json_in_form = true,
    .naming = {
        .id = "{header:X-GitHub-Delivery}",
        .type = "{header:X-GitHub-Event}[.{/action}]",
        .account = "{/repository/full_name|/organization/login}",
    },
    .name_event = name_object,
    .sample = {
        .type = "push",
        .body = "{\"ref\":\"refs/heads/main\",\"after\":\"$NUMBER\","
                "\"repository\":{\"full_name\":\"acme/api\",\"pushed_at\":$NOW}}",
        .headers = { { "X-GitHub-Delivery", "{id}" }, { "X-GitHub-Event", "{type}" } },
    },
};

/* Gitea and Forgejo name events as GitHub does, but sign the JSON even when it travels in a form.
 */
static const struct scheme scheme_gitea = {
    .signature = "{header:X-Gitea-Signature|header:X-Forgejo-Signature}",
    .signs = "{payload}",
};

const struct provider provider_gitea = {
    .name = "gitea",
    .schemes = { &scheme_gitea },
    .max_body = 25 * MIB,
    .wraps_json_in_form = true,
    .naming = {
        .id = "{header:X-Gitea-Delivery|header:X-Forgejo-Delivery}",
        .type = "{header:X-Gitea-Event|header:X-Forgejo-Event}[.{/action}]",
        .account = "{/repository/full_name|/organization/login}",
    },
    .name_event = name_object,
    .sample = {
        .type = "push",
        .body = "{\"ref\":\"refs/heads/main\",\"after\":\"$NUMBER\",\"repository\":{\"full_name\":\"acme/api\"}}",
        .headers = { { "X-Gitea-Delivery", "{id}" }, { "X-Gitea-Event", "{type}" } },
    },
};
