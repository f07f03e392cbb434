"""Run the measurements and print them as Markdown."""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from hashline_tools import Config, Session

from ..changes.releases import FIRST, SECOND, FileChange, changes
from ..jobs.replay import tokens
from ..tables import table
from . import __doc__ as description
from . import stock
from .replay import Replay

COMMIT_LINES = 50  # removed and added in one file
TYPED_PRICE = 4
SEARCHES = 40  # for each package
FORMS = ("standard", "compact")
RIVALS = {"whole lines": stock.LINES, "shortest strings": stock.WORDS}


def costs_of(change: FileChange) -> tuple[int, dict[str, Counter[str]]]:
    replay = Replay(change)
    ours = {rows: replay.by_anchors(rows) for rows in FORMS}
    return replay.size, ours | {name: replay.by_strings(unit) for name, unit in RIVALS.items()}


def figures(cost: Counter[str]) -> list[int]:
    typed, results = cost["typed"], cost["read"] + cost["edit"]
    return [
        cost["turns"],
        cost["calls"],
        cost["read"],
        typed,
        cost["edit"],
        typed + results,
        TYPED_PRICE * typed + results,
    ]


def report(label: str, measured: Sequence[dict[str, Counter[str]]]) -> None:
    totals = {name: figures(sum((each[name] for each in measured), Counter())) for name in (*FORMS, *RIVALS)}
    rows = [
        [f"{form} rows", rival, *(f"{a / b:.2f}x" for a, b in zip(totals[form], totals[rival], strict=True))]
        for rival in RIVALS
        for form in FORMS
    ]
    print(f"{label}: {len(measured):,} files, as a share of the rival's cost.")
    table(["Hashline", "The rival quotes", "Turns", "Calls", "Pages", "Typed", "Edit replies", "All", "By price"], rows)


def searches(package: Sequence[FileChange], cost: Counter[str]) -> None:
    """For names in the package's changed files, where every hit is listed."""
    names = sorted({name for change in package for name in re.findall(r"[A-Za-z_]\w{5,}", change.before.decode())})
    with tempfile.TemporaryDirectory() as root:
        for path, data, _ in package:
            Path(root, path).parent.mkdir(parents=True, exist_ok=True)
            Path(root, path).write_bytes(data)
        for name in random.Random(1).sample(names, SEARCHES):
            found = {form: Session(root, Config(rows=form)).grep(name) for form in FORMS}
            if (result := found["standard"]).files and not result.truncated:
                hits = [(file.path, [(row.number, row.text) for row in file.matches]) for file in result.files]
                cost.update({form: tokens(each.text) for form, each in found.items()})
                cost.update(stock=tokens(stock.matches(hits)), searches=1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tokens", description=description)
    parser.add_argument("--development", action="store_true", help="the packages that the replies were tuned on")
    packages = FIRST if parser.parse_args().development else SECOND
    found, grep = [list(changes(*source, versions)) for source, versions in packages.items()], Counter[str]()
    with ProcessPoolExecutor() as pool:
        measured = list(pool.map(costs_of, [change for package in found for change in package], chunksize=20))
    # One such file can outweigh all the others, and a model would find another way.
    fair = [each for each in measured if not any(cost["whole file quoted"] for cost in each[1].values())]
    print(f"Left out: {len(measured) - len(fair)} files in which a hunk has no unique string near it.")
    report(f"Changes of up to {COMMIT_LINES} lines", [costs for size, costs in fair if size <= COMMIT_LINES])
    report("All changes", [costs for _, costs in fair])
    for package in found:
        searches(package, grep)
    print(
        f"grep, {grep['searches']} searches:", ", ".join(f"{form} {grep[form] / grep['stock']:.2f}x" for form in FORMS)
    )
    session = Session()
    definitions = tokens(json.dumps(session.tools(), separators=(",", ":")))
    print(f"Tool definitions: {definitions:,} tokens as compact JSON. Guidance: {tokens(session.instructions)}.")


if __name__ == "__main__":
    main()
