"""The console and the portal in headless Chromium, driven by browser.js."""
import json
import subprocess
from pathlib import Path

from harness import sdk
from harness.console import PASSWORD, open_console
from harness.machine import find_program
from harness.shop import event, send, states

MARKUP = "<img src=x onerror=console.log(1)><script>console.log(2)</script>"


def test_an_operator_replays_and_a_customer_rotates_and_resends(site, listen):
    endpoint = listen()
    open_console(site, "[route orders]\nsource = pay\ntypes = charge.*\nretry = none\n"
                       f"exec = test -e tried || {{ touch tried; echo '{MARKUP}'; exit 1; }}")
    site.serve()
    send(site, event(object="ch_1", type="charge.refunded", note=MARKUP), event(object="x" * 200))
    site.send("pay", event(), secret="another")
    site.run("endpoint", "add", f"{endpoint.url}/{'long' * 30}", "--consumer", "acme")
    site.run("emit", "order.shipped", "{}", "--consumer", "acme")
    site.run("sweep")
    assert states(site) == ["dead", "done"]

    site.start("sweep", "--for", "forever")
    scene = {"executablePath": find_program("chromium"), "base": f"{site.url}/console",
             "password": PASSWORD, "markup": MARKUP,
             "link": site.run("portal-link", "acme").stdout.strip()}
    secret = subprocess.run(["node", Path(__file__).with_name("browser.js"), json.dumps(scene)],
                            check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    assert states(site) == ["done", "done"]
    assert len({request.headers["webhook-id"] for request in endpoint.requests}) == 1
    assert [sdk.verifies("standard-webhooks", secret, request)
            for request in endpoint.requests] == [False, True]
