"""At the usual size and at ten times that, under caps on memory and descriptors: cost grows in step with the job."""

import os
import resource
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hashline_tools import Session
from hashline_tools.hosts.store import DiskStore

from .children import cap_memory, in_children
from .trial import Trial

_DESCRIPTORS = 64
_BASE_BYTES = 150 << 20

Job = Callable[[Path, int], Callable[[], None]]  # it sets up, and returns what is timed


def run(trial: Trial) -> None:
    # Each job's usual size, and the memory that it may take for each unit of that.
    jobs: list[tuple[str, Job, int, int]] = [
        ("directories in one call", _directories, trial.size(30, 1000), 20_000),
        ("rounds of a stored session", _rounds, trial.size(5, 20), 50_000),
        ("bytes in one line", _long_line, trial.size(1, 10) << 20, 7),
        ("parts of one TOML key", _toml_key, 2000, 100),
        ("lines of a file that keeps growing", _growing, trial.size(10, 30) * 1000, 600),
    ]
    for label, job, usual, unit_bytes in jobs:
        for size in usual, 10 * usual:
            in_children(trial, partial(_measure, label, job, size, _BASE_BYTES + size * unit_bytes))


def _measure(label: str, job: Job, size: int, memory: int, trial: Trial) -> None:
    root, state = trial.folder(), trial.folder()
    os.environ["HASHLINE_STATE_DIR"] = str(state)
    work = job(root, size)
    cap_memory(memory)
    resource.setrlimit(resource.RLIMIT_NOFILE, (_DESCRIPTORS, _DESCRIPTORS))
    started = time.monotonic()
    work()
    seconds, peak = time.monotonic() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    kept = sum(path.stat().st_size for path in state.rglob("*") if path.is_file()) / 1e6
    trial.counts["jobs done under the caps"] += 1
    trial.notes.append(f"{size:,} {label}: {seconds:.2f} s, peak {peak:.0f} MB, state {kept:.1f} MB")


def _stored(root: Path) -> Session:
    """A new one for each call, as on the command line."""
    return Session(root, store=DiskStore("scale", print))


def _directories(root: Path, size: int) -> Callable[[], None]:
    for number in range(size):
        (root / str(number)).mkdir()
        (root / str(number) / "f.txt").write_text("filler\n" * 50 + "old\n")

    def work() -> None:
        op = {"op": "replace_hits", "id": _stored(root).grep("old").id, "new_text": "new"}
        if (result := _stored(root).call("edit", {"edits": [op]})).is_error:
            _stored(root).edit("", [{"op": "confirm", "id": result.text.split('"')[-2]}])
        assert all(path.read_text().endswith("new\n") for path in root.glob("*/f.txt"))
        _stored(root).edit("0/f.txt", [{"op": "undo"}])
        assert all(path.read_text().endswith("old\n") for path in root.glob("*/f.txt"))

    return work


def _rounds(root: Path, size: int) -> Callable[[], None]:
    (root / "f.txt").write_text("".join(f"value {number}\n" for number in range(1800)))

    def work() -> None:
        for number in range(size):
            pos = _stored(root).read("f.txt").lines[number * 7 % 100].anchor
            _stored(root).edit("f.txt", [{"op": "append", "pos": pos, "lines": [f"round {number}"]}])

    return work


def _long_line(root: Path, size: int) -> Callable[[], None]:
    (root / "f.txt").write_bytes(b"top\n" + b"x" * size + b"needle\nbottom\n")

    def work() -> None:
        session = Session(root)
        pos = session.grep("needle").files[0].matches[0].anchor
        for dry_run in True, False:
            session.edit(
                "f.txt", [{"op": "replace_text", "pos": pos, "old_text": "needle", "new_text": "pin"}], dry_run=dry_run
            )
        session.edit("f.txt", [{"op": "undo"}])
        assert (root / "f.txt").stat().st_size == size + 18

    return work


def _toml_key(root: Path, size: int) -> Callable[[], None]:
    (root / "f.toml").write_text("x = 1\n")

    def work() -> None:
        session = Session(root)
        session.edit("f.toml", [{"op": "append", "lines": ["a." * size + "a = 1"]}])
        session.call("read", {"file_path": "f.toml", "outline": True})

    return work


def _growing(root: Path, size: int) -> Callable[[], None]:
    path = root / "f.log"
    path.write_text("".join(f"{number:08} something happened just now\n" for number in range(size)))

    def grow() -> Session:
        with path.open("a") as log:
            log.write("more\n")
        return _stored(root)

    def work() -> None:
        op = {"op": "replace", "pos": grow().read("f.log", 5, 1).lines[0].anchor, "lines": ["edited"]}
        refusal = grow().call("edit", {"file_path": "f.log", "edits": [op]}).text
        assert grow().edit("f.log", [{"op": "confirm", "id": refusal.split('"')[-2]}]).changed

    return work
