"""Shopify: as much of the Admin GraphQL API as lists and reads orders, products and customers."""
import base64
import json
import re

from harness.signing import SECRET

from .base import Api, instant, iso, json_reply

# For each resource, where a change's status shows in a webhook and in GraphQL.
STATUS_FIELDS = {"order": ("financial_status", "displayFinancialStatus"),
                 "product": ("status", "status"), "customer": ("state", "state")}


def cost(available):
    return {"cost": {"requestedQueryCost": 11, "throttleStatus": {
        "maximumAvailable": 2000.0, "currentlyAvailable": available, "restoreRate": 100.0}}}


class Shopify(Api):
    """Webhooks write times with the shop's offset, GraphQL in UTC. An option: `resource`."""

    provider = "shopify"

    def __init__(self, client_id=None, **options):
        self.client_id = client_id
        self.tokens = set() if client_id else {self.key}
        self.grants = 0
        self.unreadable = set()  # numbers of objects that read as null
        super().__init__(**options)

    def settings(self):
        credential = {"client_id": self.client_id} if self.client_id else {"api_key": self.key}
        return {"shop": "a.myshopify.com", "types": "orders/*"} | credential

    def resource(self, change):
        return change.options.get("resource", "order")

    def gid(self, change):
        return f"gid://shopify/{self.resource(change).title()}/{change.number}"

    def node(self, change, query):
        node = {"id": self.gid(change), "legacyResourceId": str(change.number), "title": "Hat",
                "updatedAt": iso(change.at),
                STATUS_FIELDS[self.resource(change)][1]: change.status.upper()}
        return {name: value for name, value in node.items() if re.search(rf"\b{name}\b", query)}

    def state_in(self, payload):
        if "updatedAt" in payload:
            return (int(payload["id"].rpartition("/")[2]), instant(payload["updatedAt"]),
                    payload["displayFinancialStatus"].lower())
        return payload["id"], instant(payload["updated_at"]), payload["financial_status"]

    def send(self, site, source, change, topic=None, id=None):
        resource = self.resource(change)
        body = {"id": change.number, "admin_graphql_api_id": self.gid(change), "title": "Hat",
                "updated_at": iso(change.at, -5), STATUS_FIELDS[resource][0]: change.status}
        topic = topic or ("orders/updated" if resource == "order" else f"{resource}s/update")
        return site.send(source, body, id=id or change.id, type=topic)

    def error(self, status, message, headers=None):
        return json_reply({"errors": message}, status, headers)

    def coded_error(self, code, available=2000, **rest):
        return json_reply({"errors": [{"message": code.title(), "extensions": {"code": code}}],
                           "extensions": cost(available)} | rest)

    def rate_limit(self, _):
        return self.coded_error("THROTTLED", available=4)

    def fractional_429(self, _):
        return self.error(429, "Exceeded", {"Retry-After": "0.5"})

    def partial_data(self, reply):
        data = {name: {"nodes": page["nodes"][:1],
                       "pageInfo": {"hasNextPage": False, "endCursor": None}}
                for name, page in reply.body["data"].items()}
        return self.coded_error("INTERNAL_SERVER_ERROR", data=data)

    def access_denied(self, _):
        return self.coded_error("ACCESS_DENIED", data=None)

    def expire_tokens(self, reply):
        self.tokens.clear()
        return reply

    def is_listing(self, request):
        return b"pageInfo" in request.body

    def route(self, request):
        body = json.loads(request.body)
        if request.path == "/admin/oauth/access_token":
            return self.grant(body)
        if not re.fullmatch(r"/admin/api/\d{4}-(01|04|07|10)/graphql\.json", request.path):
            return self.error(404, "Not Found")
        if request.headers.get("x-shopify-access-token") not in self.tokens:
            return self.unauthorized(None)
        query, variables = body["query"], body.get("variables", {})
        field = re.search(r"(?:(\w+)\s*:\s*)?\b(order|product|customer)(s?)\s*\(([^)]*)\)", query)
        alias, resource, plural, text = field.groups()
        arguments = {name: variables.get(value[1:]) if value[0] == "$" else value
                     for name, value in re.findall(r"(\w+)\s*:\s*([$\w]+)", text)}
        if plural:
            data = self.connection(resource, arguments, query)
        else:
            data = next((self.node(change, query) for change in self.current().values()
                         if self.gid(change) == arguments["id"]
                         and change.number not in self.unreadable), None)
        return json_reply({"data": {alias or resource + plural: data}, "extensions": cost(1997)})

    def grant(self, body):
        if body != {"grant_type": "client_credentials", "client_id": self.client_id,
                    "client_secret": SECRET}:
            return json_reply({"error": "invalid_client"}, 400)
        self.grants += 1
        token = f"{self.key}_{self.grants}"
        self.tokens.add(token)
        return json_reply({"access_token": token, "scope": "read_orders", "expires_in": 86399})

    def connection(self, resource, arguments, query):
        if arguments["sortKey"] != "UPDATED_AT" or int(arguments["first"]) > 250:
            raise ValueError("sortKey or first")
        search = arguments["query"]
        bounds = {sign: instant(text)
                  for sign, text in re.findall(r"updated_at:([<>])=?'([^']+)'", search)}
        statuses = re.search(r"status:([\w,]+)", search)
        statuses = statuses[1].split(",") if statuses else ["active"]
        after = arguments.get("after")
        after = json.loads(base64.b64decode(after)) if after else [0, 0]
        hits = sorted((change for change in self.current(self.visible()).values()
                       if self.resource(change) == resource
                       and bounds[">"] <= change.at <= bounds["<"]
                       and (resource != "product" or change.status in statuses)
                       and [change.at, change.number] > after),
                      key=lambda change: (change.at, change.number))
        page = hits[:min(int(arguments["first"]), self.page_cap)]
        end = json.dumps([page[-1].at, page[-1].number]).encode() if page else None
        return {"nodes": [self.node(change, query) for change in page],
                "pageInfo": {"hasNextPage": len(page) < len(hits),
                             "endCursor": end and base64.b64encode(end).decode()}}
