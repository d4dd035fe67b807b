"""A stand-in for `crontab`, so that no test changes a real one."""
import os

SCRIPT = """#!/bin/sh
table=${0%/*}/table
case $1 in
-l) [ -e "$table" ] || { echo "no crontab for you" >&2; exit 1; }; cat "$table" ;;
-) cat >"$table" ;;
*) exit 2 ;;
esac
"""


class Crontab:
    def __init__(self, site):
        self.folder = site.write("cron/crontab", SCRIPT, 0o755).parent
        self.table = self.folder / "table"
        self.search_path = f"{self.folder}:{os.environ['PATH']}"

    def read(self):
        return self.table.read_text() if self.table.exists() else None
