"""A site with one Stripe source, for tests that are about what happens after the receiver."""
import textwrap
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .waiting import wait_until

SOURCE = "[source pay]\nprovider = stripe\nsecret = $SECRET\n"


def open_shop(site, routes, **settings):
    """`routes` is one route's settings, or whole sections."""
    routes = textwrap.dedent(routes)
    if not routes.lstrip().startswith("["):
        routes = f"[route orders]\nsource = pay\n{routes}"
    site.configure(f"{SOURCE}\n{routes}", **settings)
    if not site.server:
        site.serve()


def event(id=None, object=None, created=1790000000, type="invoice.paid", **fields):
    return {"id": id or f"evt_{uuid.uuid4().hex}", "object": "event", "type": type,
            "created": created, "data": {"object": {"id": object, **fields}}}


def send(site, *events, threads=1):
    with ThreadPoolExecutor(threads) as pool:
        statuses = set(pool.map(lambda body: site.send("pay", body).status, events))
    assert statuses == {200}, (statuses, site.server.log()[-2000:])


def states(site):
    return site.column("SELECT state FROM hookwell.deliveries ORDER BY id")


def outcomes(site):
    return site.column("SELECT outcome FROM hookwell.attempts ORDER BY delivery, number")


def is_settled(site):
    return not site.value("SELECT count(*) FROM hookwell.deliveries"
                          " WHERE state IN ('pending', 'running')")


def sweep_until_settled(site, **waiting):
    sweeper = site.start("sweep", "--for", "forever")
    wait_until(lambda: sweeper.returncode is not None or is_settled(site), **waiting)
    assert sweeper.stop() == 0, sweeper
    return sweeper


def is_alive(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
