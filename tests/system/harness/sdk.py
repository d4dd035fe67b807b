"""Signatures made by the providers' official npm packages."""
import json
import subprocess
from pathlib import Path

from .signing import SECRET


def sign(provider, *requests):
    """Each request is a dict with `body`, and whatever else sdk_sign.js needs for the provider."""
    job = {"provider": provider, "requests": [{"secret": SECRET} | each for each in requests]}
    node = subprocess.run(["node", Path(__file__).with_name("sdk_sign.js")], check=True,
                          input=json.dumps(job).encode(), stdout=subprocess.PIPE)
    return json.loads(node.stdout)


def verifies(provider, secret, request):
    """Whether the provider's package accepts a request that a Listener got."""
    order = {"provider": provider, "secret": secret, "headers": request.headers,
             "body": request.body.decode()}
    return json.loads(subprocess.run(["node", Path(__file__).with_name("sdk_verify.js")],
                                     input=json.dumps(order).encode(), stdout=subprocess.PIPE,
                                     check=True).stdout)
