"""Time Hashline beside its peers, and print Markdown tables.

Every contender has its own process and its own copy of the input. They take turns, on a warm page cache.
A call runs from the file on disk to the text for a model and, for an edit, back to the file on disk.
Each reply and each edited file is checked, and a contender that did not do the job gets no time.
The exit status is 1 if Hashline did not do a job; a missed target only shows in its row.
"""

import argparse
import sys
import time
from pathlib import Path

from . import against_limits, against_peers, chart, npm_peers, replacing, report
from .lab import Lab

GROUPS = {
    group.__name__: group
    for group in (
        against_peers.read,
        against_peers.edit,
        against_peers.syntax,
        against_peers.files,
        against_peers.pair,
        against_peers.grep,
        replacing.replace,
        against_peers.command,
        against_peers.mcp,
        against_peers.dsh,
        against_limits.memory,
        against_limits.growth,
        against_limits.tokens,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run: small sizes and few rounds")
    parser.add_argument("--only", nargs="+", action="extend", choices=GROUPS, metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw speed-up against size")
    options = parser.parse_args()

    npm_trouble = npm_peers.install()
    print(report.machine(npm_trouble), flush=True)
    tables = []
    for name in options.only or GROUPS:
        start = time.perf_counter()
        with Lab(quick=options.quick, npm=not npm_trouble) as lab:
            for table in GROUPS[name](lab):
                print(table, flush=True)
                tables.append(table)
        print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    if options.chart:
        chart.draw({work: points for table in tables for work, points in table.speed_ups.items()}, options.chart)
    return any(table.failed for table in tables)


if __name__ == "__main__":
    sys.exit(main())
