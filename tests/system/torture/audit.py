"""Compares the client's ledger with the database, and with what the handlers did."""
import collections

from .traffic import COMMAND_TYPE

CONFIGURATION = f"""
[source pay]
provider = stripe
secret = $SECRET

[route function]
source = pay
sql = record
retry = {", ".join(["100ms"] * 30)}

[route command]
source = pay
types = {COMMAND_TYPE}
exec = echo "$HOOKWELL_EVENT_ID $(md5sum)" >>commands
retry = {", ".join(["100ms"] * 30)}
"""

# No unique index, so that a second run shows.
SCHEMA = """
CREATE TABLE effect (event_id text, digest text);
CREATE FUNCTION record(m hookwell.message) RETURNS void LANGUAGE sql
    AS 'INSERT INTO effect VALUES (m.event_id, md5(m.payload))';
"""


def repeats(rows):
    return [id for id, count in collections.Counter(id for id, _ in rows).items() if count > 1]


def audit(site, traffic):
    """Returns a line of totals, and for each kind of failure the events that suffered it."""
    events = site.sql("SELECT event_id, md5(body) FROM hookwell.events")
    effects = site.sql("SELECT event_id, digest FROM effect")
    commands = [tuple(line.split()[:2]) for line in site.read("commands").splitlines()]
    owed = site.column("SELECT event_id FROM hookwell.events WHERE type = %s", COMMAND_TYPE)
    stored = dict(events).keys()

    totals = (f"{len(traffic.acknowledged)} events acknowledged, {len(events)} stored; "
              f"{len(effects)} SQL effects; {len(commands)} commands for {len(owed)} events")
    return totals, {
        "lost": traffic.acknowledged - stored,
        "doubled": repeats(events),
        "altered": [id for id, digest in events + effects + commands
                    if digest != traffic.genuine.get(id)],
        "forged ones stored": [id for id, digest in events if digest in traffic.forged],
        "SQL effects missing": stored - dict(effects).keys(),
        "SQL effects doubled": repeats(effects),
        "commands missing": set(owed) - dict(commands).keys(),
    }
