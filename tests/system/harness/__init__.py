"""Real servers and installed programs, for tests and benchmarks. Nothing here needs pytest."""
from .postgres import Postgres
from .site import Site
from .waiting import wait_until
from .webservers import FASTCGI_MODES, MODES

__all__ = ["FASTCGI_MODES", "MODES", "Postgres", "Site", "wait_until"]
