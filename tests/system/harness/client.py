"""One HTTP request to loopback, sent exactly as given."""
import contextlib
import http.client
from typing import NamedTuple

from .waiting import PATIENCE

CHUNK = 8191


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def request(port, method, path, body=None, headers=None, chunked=False):
    if chunked:
        body = iter([body[start:start + CHUNK] for start in range(0, len(body), CHUNK)])
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, PATIENCE)) as connection:
        # A server may refuse a body and hang up before all of it is sent.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return Response(response.status, response.headers, response.read())
