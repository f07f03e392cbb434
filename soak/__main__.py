"""Run the parts, print what each measured, and exit 1 on any violation."""

import argparse
import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from .trial import Trial

PARTS = (
    *("right_line", "long_sessions", "concurrency", "kills", "faults", "races"),
    *("bad_input", "bad_files", "limits", "scale", "confinement"),
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m soak", description=__doc__)
    parser.add_argument("--long", action="store_true", help="the full counts of docs/guarantees.md")
    parser.add_argument("--only", choices=PARTS, action="append", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    failed = False
    for part in options.only or PARTS:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="soak-") as directory:
            trial = Trial(Path(directory).resolve(), options.seed, options.long)
            os.environ["HASHLINE_STATE_DIR"] = str(trial.directory / "state")
            import_module(f"{__package__}.{part}").run(trial)
        print(f"{part}: {'FAILED' if trial.violations else 'ok'} in {time.monotonic() - started:.0f} s")
        print(trial.summary(), flush=True)
        failed |= bool(trial.violations)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
