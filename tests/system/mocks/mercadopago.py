"""Mercado Pago: the search of payments, and single payments."""
from .base import Api, instant, iso, json_reply, parameters

FIRST_ID = 130000000000
DEEPEST_OFFSET = 1000


class MercadoPago(Api):
    """The search trails the single GET by the hidden changes. An option: `refunded`."""

    provider = "mercadopago"
    statuses = ("pending", "approved", "refunded")
    page_cap = 50

    def __init__(self, **options):
        self.unreadable = set()  # numbers of payments that answer 404
        self.stale_reads = {}  # by number, an earlier change that the single GET still shows
        super().__init__(**options)

    def settings(self):
        return {"api_key": self.key}

    def payment(self, change):
        return {"id": FIRST_ID + change.number, "status": change.status,
                "status_detail": "accredited", "transaction_amount": 25.5, "live_mode": True,
                "transaction_amount_refunded": change.options.get("refunded", 0),
                "date_created": iso(1790000000, -4, "milliseconds"),
                "date_last_updated": iso(change.at, -4, "milliseconds")}

    def state_in(self, payload):
        payment = payload["object"]
        return payment["id"] - FIRST_ID, instant(payment["date_last_updated"]), payment["status"]

    def send(self, site, source, change, topic="payment", **fields):
        id = FIRST_ID + change.number
        body = {"id": int(change.id[:12], 16), "type": topic, "action": "payment.updated",
                "user_id": 44, "data": {"id": str(id)}} | fields
        return site.send(f"{source}?data.id={id}&type={topic}", body, data_id=id)

    def error(self, status, message, headers=None):
        return json_reply({"message": message, "error": "error", "status": status}, status, headers)

    def is_listing(self, request):
        return request.path == "/v1/payments/search"

    def route(self, request):
        if request.headers.get("authorization") != f"Bearer {self.key}":
            return self.unauthorized(None)
        if self.is_listing(request):
            return self.search(parameters(request))
        for number, change in (self.current() | self.stale_reads).items():
            if (request.path == f"/v1/payments/{FIRST_ID + number}"
                    and number not in self.unreadable):
                return json_reply(self.payment(change))
        return self.error(404, "Payment not found")

    def search(self, query):
        if not query["range"] == query["sort"] == "date_last_updated":
            raise ValueError("range or sort")
        limit = min(int(query.get("limit", 30)), self.page_cap)
        offset = int(query.get("offset", 0))
        if offset > DEEPEST_OFFSET:
            raise ValueError("too many rows")
        # Whether the bounds are inclusive is not documented, so they are taken not to be.
        begin, end = instant(query["begin_date"]), instant(query["end_date"])
        hits = sorted((change for change in self.current(self.visible()).values()
                       if begin < change.at < end),
                      key=lambda change: (change.at, change.number),
                      reverse=query["criteria"] == "desc")
        total = self.random.randint(0, 2 * len(hits))
        return json_reply({"paging": {"total": total, "limit": limit, "offset": offset},
                           "results": [self.payment(hit) for hit in hits[offset:offset + limit]]})
