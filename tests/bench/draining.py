"""The sweep."""
import contextlib
import subprocess
import time

import psycopg2

import load
from contenders import RIVALS, SOURCES, Contender, Hookwell
from harness.signing import SECRET
from measure import cpu_seconds, medians, report, seconds_of

BODY = load.template("stripe", 1000)


def store(site, count, lane="all", due="0s"):
    """Stores events as the receiver does, each about an object of its own."""
    site.sql("""
        WITH stored AS (
            INSERT INTO hookwell.event (received_at, occurred_at, origin, source, event_id, type,
                                        object, headers, body)
            SELECT clock_timestamp(), now(), 'webhook', 'stripe', 'evt_' || id, 'invoice.paid',
                   'in_' || id, '{"content-type":"application/json"}',
                   convert_to(replace(%s, '@', id), 'UTF8')
              FROM (SELECT left(md5(random()::text), 24) AS id FROM generate_series(1, %s)) ids
            RETURNING id, occurred_at, object)
        INSERT INTO hookwell.work (event, ordered_at, due_at, lane, object)
        SELECT id, occurred_at, now() + %s, %s, 'stripe/' || object FROM stored""",
             BODY, count, due, lane)


def drain_rate(site, count):
    """Of a whole `hookwell sweep`, start and end included."""
    def succeeded():
        return site.value("SELECT count(*) FROM hookwell.attempt"
                          " WHERE outcome IN ('ok', 'HTTP 200')")

    before = succeeded()
    site.postgres.sql("CHECKPOINT")
    took = site.timed_sweep()
    if succeeded() - before != count:
        raise RuntimeError(f"{succeeded() - before} of {count} were done")
    return count / took


def fresh_drain(site, count):
    site.empty()
    store(site, count)
    site.sql("VACUUM ANALYZE hookwell.work, hookwell.event")
    return drain_rate(site, count)


def sql(postgres, options):
    def rival(kind, count):
        return count / float(subprocess.run(
            [RIVALS / "node", RIVALS / "drain.js", kind, str(count)], check=True, timeout=300,
            env={"DATABASE_URL": theirs.database_url, "PAYLOAD": BODY},
            stdout=subprocess.PIPE).stdout)

    with Hookwell(postgres) as ours, Contender(postgres) as theirs:
        rates = medians(options, {
            "Hookwell": lambda: fresh_drain(ours, 15_000),
            "Graphile Worker": lambda: rival("default", 15_000),
            "SKIP LOCKED loop": lambda: rival("loop", 15_000),
            "Graphile batched": lambda: rival("batched", 15_000)})
    report("sql route", "; ".join(f"{name} {rate:.0f}/s ({rates['Hookwell'] / rate:.2f}x)"
                                  for name, rate in rates.items()))


def snapshot(postgres, options):
    def under_snapshot():
        site.empty()
        with contextlib.closing(psycopg2.connect(site.database_url)) as holder:
            holder.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            store(site, 50_000)
            return drain_rate(site, 50_000)

    with Hookwell(postgres) as site:
        rates = medians(options, {"held": under_snapshot,
                                  "free": lambda: fresh_drain(site, 50_000)})
    report("50,000 under an old snapshot", f"{rates['held']:.0f}/s; without {rates['free']:.0f}/s")


def command(postgres, options):
    count = 2000

    def xargs():
        return count / seconds_of(lambda: subprocess.run(
            ["xargs", "-P", "4", "-n", "1", "/bin/sh", "-c", "/bin/true"], input=b"x\n" * count,
            check=True))

    with Hookwell(postgres) as site:
        site.handle_with("exec = /bin/true")
        rates = medians(options, {"ours": lambda: fresh_drain(site, count), "xargs": xargs})
    report("exec route, 4 at once", f"{rates['ours']:.0f}/s; xargs {rates['xargs']:.0f}/s"
                                    f" ({rates['ours'] / rates['xargs']:.2f}x)")


def sender(postgres, options):
    count = 10_000

    def send(concurrency):
        site.configure(f"{SOURCES}[sender]\nallow_http = yes\nallow_networks = 127.0.0.1\n"
                       f"concurrency = {concurrency}")
        site.empty()
        site.sql("SELECT count(hookwell.emit('invoice.paid', %s)) FROM generate_series(1, %s)",
                 BODY, count)
        return drain_rate(site, count)

    with Hookwell(postgres, extra="server.max-keep-alive-requests = 65000") as site:
        site.write(site.server.documents / "in", "")
        site.sql("SELECT hookwell.add_endpoint(%s, %s)", site.url.replace("hooks", "in"), SECRET)
        rates = medians(options, {16: lambda: send(16), 64: lambda: send(64)})
    report("sender", "; ".join(f"{rate:.0f}/s with {n} at once" for n, rate in rates.items()))


def idle(postgres, options):
    with Hookwell(postgres) as site:
        fresh_drain(site, 1000)
        took = medians(options, {0: site.timed_sweep})
        watcher = site.start("sweep", "--for", "forever")
        time.sleep(3)
        pids = [watcher.pid, *site.column("SELECT pid FROM pg_stat_activity"
                                          " WHERE application_name = 'hookwell'")]
        before = list(map(cpu_seconds, pids))
        time.sleep(10)
        ours, *backends = ((cpu_seconds(pid) - spent) * 10 for pid, spent in zip(pids, before))
    report("idle sweep", f"{took[0] * 1000:.0f} ms; with --for, {ours:.2f}% of a core,"
                         f" and its backend {sum(backends):.2f}%")
