"""Durable acknowledgements."""
import contextlib
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import load
from contenders import Ceiling, Hookwell, Node, Php, PhpCgi, Webhook
from harness import wait_until
from measure import cpu_seconds, medians, pss_mb, report, seconds_of


def trial(contender, requests, options, empties=True):
    def is_at_rest():
        before = cpu_seconds(contender.process.pid)
        time.sleep(0.2)
        return cpu_seconds(contender.process.pid) - before < 0.01

    def run():
        if empties:
            contender.empty()
        contender.postgres.sql("CHECKPOINT")
        result = load.send(contender.port.number, requests, options.seconds,
                           contender.table and contender.rows)
        if isinstance(contender, Webhook):  # it answers first, and runs its commands later
            wait_until(is_at_rest)
        return result

    return run


def race(title, contenders, provider, size, options):
    def new_ids():
        """For each round: a request that outlasts its run must not make a later one a repeat."""
        load.prepare(requests, provider, size, options.seconds)

    requests = contenders["Hookwell"].folder / "requests"
    new_ids()
    for contender in contenders.values():  # to start its processes and connections
        load.send(contender.port.number, requests, 1)
    results = medians(options, {name: trial(contender, requests, options)
                                for name, contender in contenders.items()}, new_ids)
    report(f"{title}, {provider}, {size // 1000} kB", "; ".join(
        f"{name} {run.rate:.0f}/s, p99 {run.p99_ms:.1f} ms"
        f" ({results['Hookwell'].rate / run.rate:.2f}x)" for name, run in results.items()))


def lighttpd(postgres, options):
    kinds = {"Hookwell": Hookwell, "PHP": Php, "Node": Node, "webhook": Webhook, "ceiling": Ceiling}
    with contextlib.ExitStack() as stack:
        contenders = {name: stack.enter_context(kind(postgres)) for name, kind in kinds.items()}
        for provider in load.SIGNATURES:
            for size in (1000, 7000):
                race("lighttpd", contenders, provider, size, options)
                contenders.pop("webhook", None)  # its backlog of commands takes minutes


def fcgid(postgres, options):
    with (Hookwell(postgres, "apache-fcgid", "FcgidMaxProcessesPerClass 16") as ours,
          Php(postgres, "apache") as php):
        race("mod_fcgid", {"Hookwell": ours, "PHP": php}, "stripe", 1000, options)


def cgi(postgres, options):
    def milliseconds(contender):
        def one():
            _, body, headers = load.signed("stripe", load.template("stripe", 1000))
            return seconds_of(lambda: contender.post("stripe", body, headers))

        contender.empty()
        took = statistics.median(one() for _ in range(40))
        if contender.rows() != 40:
            raise RuntimeError(contender.server.log())
        return took * 1000

    with Hookwell(postgres, "lighttpd-cgi") as ours, PhpCgi(postgres) as php:
        took = medians(options, {"ours": lambda: milliseconds(ours),
                                 "php": lambda: milliseconds(php)})
    report("one CGI request", f"Hookwell {took['ours']:.1f} ms; php-cgi {took['php']:.1f} ms"
                              f" ({took['ours'] / took['php']:.2f}x the time)")


def footprint_under(site, action):
    """The receiver's highest PSS, and the most connections that it has, during `action`."""
    (pid,) = site.server.receiver_pids()
    work = ThreadPoolExecutor(1).submit(action)
    samples = []
    while not work.done():
        samples.append((pss_mb(pid), len(site.sql(
            "SELECT 1 FROM pg_stat_activity"
            " WHERE application_name = 'hookwell' AND datname = current_database()"))))
        time.sleep(0.2)
    work.result()
    return tuple(map(max, zip(*samples)))


def footprint(postgres, options):
    with Hookwell(postgres) as site:
        for size in (1000, 7000):
            requests = load.prepare(site.folder / "requests", "stripe", size, options.seconds)
            site.empty()
            memory, connections = footprint_under(
                site, lambda: load.send(site.port.number, requests, options.seconds, site.rows))
            site.run("sweep")
            site.sql("VACUUM")
            disk = site.value("SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
                              " WHERE relnamespace = 'hookwell'::regnamespace AND relkind = 'r'"
                              "   AND relname <> 'work'") / site.rows()
            report(f"under load, {size // 1000} kB", f"{memory:.1f} MB, {connections} connection;"
                                                     f" {disk:.0f} bytes of disk a handled event")
        time.sleep(12)
        report("idle afterwards", "%.1f MB, %d connections" % footprint_under(
            site, lambda: time.sleep(0.5)))
