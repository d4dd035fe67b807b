"""Stripe: snapshot events, thin events, connected accounts, and the objects they name."""
import base64
import operator
import urllib.parse

from .base import Api, instant, iso, json_reply, parameters

RETENTION = 30 * 86400
BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


class Stripe(Api):
    """A change's options: `type`, `account`, `api_version`, `thin`, and `url` for a thin one."""

    provider = "stripe"
    thin = False
    accounts = ("acct_1", "acct_2")

    def __init__(self, **options):
        self.expired = set()  # ids that no longer serve as cursors
        self.unreadable = set()  # numbers of objects that answer 404
        super().__init__(**options)

    def settings(self):
        return {"api_key": self.key, "types": "invoice.paid"}

    def new_id(self):
        return f"evt_{super().new_id()}"

    def is_thin(self, change):
        return change.options.get("thin", self.thin)

    def invoice(self, change):
        return {"id": f"in_{change.number}", "object": "invoice", "status": change.status}

    def event(self, change, pending_webhooks=0):
        option = change.options.get
        if self.is_thin(change):
            related = {"id": f"in_{change.number}", "type": "invoice",
                       "url": option("url", f"/v1/invoices/in_{change.number}")}
            return {"id": change.id, "object": "v2.core.event", "livemode": True,
                    "type": option("type", "v1.invoice.paid"), "context": option("account"),
                    "created": iso(change.at, timespec="milliseconds"),
                    "related_object": related if related["url"] else None}
        return {"id": change.id, "object": "event", "type": option("type", "invoice.paid"),
                "created": change.at, "api_version": option("api_version", "2025-04-30.basil"),
                "livemode": True, "pending_webhooks": pending_webhooks,
                "data": {"object": self.invoice(change)}}

    def send(self, site, source, change, **fields):
        if "account" in change.options and not self.is_thin(change):
            fields["account"] = change.options["account"]
        return site.send(source, self.event(change, pending_webhooks=1) | fields)

    def error(self, status, message, headers=None, code=None):
        error = {"type": "invalid_request_error", "code": code, "message": message}
        return json_reply({"error": error}, status, headers)

    def rate_limit(self, _):
        return self.error(429, "Too many requests", {"Stripe-Rate-Limited-Reason": "global-rate"})

    def rate_limit_400(self, _):
        return self.error(400, "Too many requests", code="rate_limit")

    def expired_cursor(self, _):
        return self.error(400, "This event has aged out of our retention policy")

    def is_listing(self, request):
        return request.path in ("/v1/events", "/v2/core/events")

    def route(self, request):
        headers = request.headers
        basic = base64.b64encode(f"{self.key}:".encode()).decode()
        if headers.get("authorization") not in (f"Bearer {self.key}", f"Basic {basic}"):
            return self.error(401, f"Invalid API Key provided: {headers.get('authorization')}")
        account = headers.get("stripe-account") or headers.get("stripe-context")
        if account and account not in self.accounts:
            return self.error(403, "The provided key does not have access to that account")
        if request.path.startswith("/v2/") and "stripe-version" not in headers:
            return self.error(400, "You did not provide an API version")
        if self.is_listing(request):
            return self.list_events(request, account, thin=request.path.startswith("/v2/"))
        for change in self.current().values():
            if (request.path == f"/v1/invoices/in_{change.number}"
                    and change.options.get("account") == account
                    and change.number not in self.unreadable):
                return json_reply(self.invoice(change))
        return self.error(404, "No such object", code="resource_missing")

    def list_events(self, request, account, thin):
        query = parameters(request)
        types = [value for name, value in urllib.parse.parse_qsl(request.query)
                 if name.startswith("types[")]
        limit = int(query.get("limit", 10))
        if len(types) > 20 or (types and "type" in query) or not 1 <= limit <= 100:
            raise ValueError("types or limit")
        if any("*" in name for name in types):
            raise ValueError("types takes exact names")
        history = [change for change in self.newest_first()
                   if change.options.get("account") == account and self.is_thin(change) == thin
                   and change.at >= self.clock() - RETENTION]
        if cursor := query.get("page" if thin else "starting_after"):
            ids = [change.id for change in history]
            if cursor in self.expired or cursor not in ids:
                return self.expired_cursor(None)
            history = history[ids.index(cursor) + 1:]
        for name, holds in BOUNDS.items():
            if text := query.get(f"created[{name}]"):
                bound = instant(text) if thin else int(text)
                history = [change for change in history if holds(change.at, bound)]
        events = [event for event in map(self.event, history)
                  if not types or event["type"] in types]
        page = events[:min(limit, self.page_cap)]
        more = len(page) < len(events)
        if not thin:
            return json_reply({"object": "list", "url": request.path, "has_more": more,
                               "data": page})
        link = self.link(request, page=page[-1]["id"]).removeprefix(self.url) if more else None
        return json_reply({"data": page, "next_page_url": link, "previous_page_url": None})


class ThinStripe(Stripe):
    thin = True

    def settings(self):
        return {"api_key": self.key, "types": "v1.invoice.paid"}
