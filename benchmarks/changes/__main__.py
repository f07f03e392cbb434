"""Run the measurements and print them as Markdown."""

import argparse
import sys
from collections import Counter

from ..tables import table
from . import __doc__ as description
from . import hunks, twins
from .releases import DEVELOPMENT, HELD_OUT, changes


def share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / max(whole, 1):.2%})"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.changes", description=description)
    parser.add_argument("--development", action="store_true", help="the packages that the rules were tuned on")
    parser.add_argument("--only", choices=["hunks", "twins"])
    parser.add_argument("--stored", action="store_true", help="follow lines from digests, as the command does")
    parser.add_argument("--verbose", action="store_true", help="print each refusal, warning and line carried off")
    options = parser.parse_args()
    packages = DEVELOPMENT if options.development else HELD_OUT
    found = [change for source, versions in packages.items() for change in changes(*source, versions)]
    print(
        f"{len(found):,} changed files of", ", ".join(f"{name} {versions}" for (_, name), versions in packages.items())
    )
    count = Counter[str]()
    if options.only != "twins":
        for change in found:
            count.update(hunks.measure(change, options.verbose))
        rows = [
            [order, *(share(count[f"{order}: {what}"], count[f"{order}: calls"]) for what in ("refused", "warned"))]
            for order in hunks.ORDERS
        ]
        table(["Hunks sent", "Calls refused", "Calls warned"], rows)
        print(f"Refused as stale: {count['refused as stale']}. Files not exact: {count['not exact']}.")
    if options.only != "hunks":
        for change in found:
            count.update(twins.measure(change, options.verbose, options.stored))
        rows = [
            [
                kind,
                f"{count[f'{kind}: carried off']:,}",
                share(count[f"{kind}: changes with one"], count[f"{kind}: changes"]),
                f"{count[f'{kind}: carried off without the rule']:,}",
                share(count[f"{kind}: lost in their own block"], count[f"{kind}: followed"]),
            ]
            for kind in ("code", "config")
        ]
        table(
            ["Files", "Lines carried off", "Changes with one", "Lines, without the rule", "Followed lines lost"], rows
        )
    return int(bool(count["refused as stale"] or count["not exact"]))


if __name__ == "__main__":
    sys.exit(main())
