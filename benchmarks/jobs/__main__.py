"""Run the measurements and print them as Markdown."""

import argparse
import json

from hashline_tools import Session

from ..syntax_quality import fetch
from ..tables import table
from . import __doc__ as description
from .plays import JOBS, long_line
from .replay import PLAYERS, Cost, replay, tokens, total
from .whole import WHOLE_JOBS

PACKAGE, VERSION = "pycparser", "2.22"
NAMES = [player.name for player in PLAYERS]


def losses(ours: Cost, *rivals: Cost) -> str:
    return ", ".join(field for i, field in enumerate(Cost._fields) if any(rival[i] < ours[i] for rival in rivals))


def jobs(verbose: bool) -> None:
    archive = fetch("pip", PACKAGE, VERSION)
    costs = {job.LABEL: replay(job, archive, verbose) for job in JOBS}
    # One rival retypes the whole long line, so that job alone can decide the total.
    usual = [row for label, row in costs.items() if label != long_line.LABEL]
    sums = {
        label: [total(column) for column in zip(*rows, strict=True)]
        for label, rows in (("all seven", costs.values()), ("without (f)", usual))
    }
    print(f"Calls / tokens typed / tokens read, on {PACKAGE} {VERSION}. The rivals are models of the protocols of")
    print("dsh-tool-hashline (four ops) and of DSH's stock tools (old/new). All three left identical files.")
    table(
        ["job", *NAMES, "a rival wins on"],
        [
            [label, *(" / ".join(f"{n:,}" for n in cost) for cost in row), losses(*row)]
            for label, row in (costs | sums).items()
        ],
    )
    print("Hashline's cost as a share of each rival's. The target is 50% of the calls and 25% of the tokens typed.")
    table(
        ["jobs", *NAMES[1:]],
        [
            [label, *(" / ".join(f"{a / b:.0%}" for a, b in zip(ours, rival, strict=True)) for rival in rivals)]
            for label, (ours, *rivals) in sums.items()
        ],
    )


def whole_jobs(verbose: bool) -> None:
    print("Whole jobs, after which the package's own tests or compiler pass. The target is 50% and 10%.")
    rows = []
    for job in WHOLE_JOBS:
        ours, rival = replay(job, fetch(*job.PACKAGE), verbose)
        shares = f"{ours.calls / rival.calls:.0%}", f"{ours.typed / rival.typed:.0%}"
        rows.append([job.LABEL, *(" / ".join(f"{n:,}" for n in cost) for cost in (ours, rival)), *shares])
    table(["job", NAMES[0], NAMES[-1], "share of calls", "share of tokens typed"], rows)


def definitions() -> None:
    session = Session()
    compact, spaced = (tokens(json.dumps(session.tools(), separators=s)) for s in ((",", ":"), (", ", ": ")))
    print(f"The three tool definitions are {compact:,} tokens as compact JSON (limit 1,200), {spaced:,} with spaces.")
    print(f"The guidance for the system prompt adds {tokens(session.instructions):,}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--verbose", action="store_true", help="print every call and result")
    verbose = parser.parse_args().verbose
    jobs(verbose)
    whole_jobs(verbose)
    definitions()


if __name__ == "__main__":
    main()
