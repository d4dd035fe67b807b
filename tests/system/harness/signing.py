"""Requests as providers sign them, written independently of the C code.

Each signer takes a body (bytes, text, or anything else as JSON) and returns (body, headers).
"""
import base64
import hmac
import json
import time
import uuid

# Standard Webhooks decodes it and the others take it as text, so it suits every provider.
SECRET = "whsec_" + base64.b64encode(b"a secret for the system tests.").decode()


def to_bytes(body):
    if isinstance(body, bytes):
        return body
    return (body if isinstance(body, str) else json.dumps(body)).encode()


def _mac(key, *parts):
    return hmac.digest(to_bytes(key), b"".join(map(to_bytes, parts)), "sha256")


def _new_id():
    return str(uuid.uuid4())


def standard_webhooks(body, id=None, at=None, secret=SECRET, family="webhook"):
    body, id, at = to_bytes(body), id or _new_id(), int(at or time.time())
    mac = _mac(base64.b64decode(secret.removeprefix("whsec_")), id, f".{at}.", body)
    return body, {f"{family}-id": id, f"{family}-timestamp": str(at),
                  f"{family}-signature": "v1," + base64.b64encode(mac).decode()}


def stripe(body, at=None, secret=SECRET):
    body, at = to_bytes(body), int(at or time.time())
    return body, {"Stripe-Signature": f"t={at},v1={_mac(secret, f'{at}.', body).hex()}"}


def meta(body, secret=SECRET):
    body = to_bytes(body)
    return body, {"X-Hub-Signature-256": "sha256=" + _mac(secret, body).hex()}


def github(body, id=None, type="push", secret=SECRET):
    body, headers = meta(body, secret)
    return body, headers | {"X-GitHub-Delivery": id or _new_id(), "X-GitHub-Event": type}


def shopify(body, id=None, type="orders/paid", secret=SECRET):
    body = to_bytes(body)
    return body, {"X-Shopify-Hmac-Sha256": base64.b64encode(_mac(secret, body)).decode(),
                  "X-Shopify-Webhook-Id": id or _new_id(), "X-Shopify-Topic": type,
                  "X-Shopify-Shop-Domain": "a.myshopify.com", "X-Shopify-API-Version": "2026-10"}


def mercadopago(body, data_id, at=None, secret=SECRET):
    """`data_id` must also be the query's data.id."""
    id, at = _new_id(), int(at or time.time())
    mac = _mac(secret, f"id:{data_id};request-id:{id};ts:{at};")
    return to_bytes(body), {"x-signature": f"ts={at},v1={mac.hex()}", "x-request-id": id}


SIGNERS = {"standard-webhooks": standard_webhooks, "stripe": stripe, "github": github,
           "shopify": shopify, "meta": meta, "mercadopago": mercadopago}
