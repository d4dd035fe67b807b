"""Interleaved rounds, medians, and what /proc says of a process."""
import os
import re
import statistics
import time
from pathlib import Path


def medians(options, trials, before_round=lambda: None):
    """Runs each of `trials` in turn, round after round. A tuple's members are taken apart."""
    results = {name: [] for name in trials}
    names = list(trials)
    for _ in range(options.rounds):
        before_round()
        for name in names:
            results[name].append(trials[name]())
        names.append(names.pop(0))  # so that none always runs first
    return {name: type(runs[0])(*map(statistics.median, zip(*runs)))
            if isinstance(runs[0], tuple) else statistics.median(runs)
            for name, runs in results.items()}


def seconds_of(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def pss_mb(pid):
    text = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.search(r"^Pss: +(\d+)", text, re.M)[1]) * 1024 / 1e6


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def report(title, text):
    print(f"{title}: {text}", flush=True)
