"""Promise 3: parallel callers never lose an update, and never deadlock."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from hashline_tools import Code, Config, Session, ToolResult

from .children import in_children
from .trial import Trial

WORKERS = 8
# What a caller who lost a race is told. Anything else, such as a lock that timed out, is a fault.
_OVERTAKEN = (Code.STALE_VERSION, Code.STALE_ANCHOR)

Increment = Callable[[Session, str], ToolResult]


def run(trial: Trial) -> None:
    each = trial.size(400, 2_000) // WORKERS
    _counter(trial, "8 processes", each, _by_anchor)
    _counter(trial, "8 processes, with recover", each, _by_anchor, recover=True)
    _counter(trial, "8 processes, through a symlink too", each, _by_anchor, linked=True)
    _counter(trial, "8 processes, with hashline_edit", each, _by_revision)
    _counter(trial, "8 threads on one session", each, _by_anchor, threads=True)
    _opposite_orders(trial, each)
    _own_lines(trial, each)


def _by_anchor(session: Session, name: str) -> ToolResult:
    line = session.read(name).lines[1]
    op = {"op": "replace", "pos": line.anchor, "lines": [f"{int(line.text) + 1:08}"]}
    return session.call("edit", {"file_path": name, "edits": [op]})


def _by_revision(session: Session, name: str) -> ToolResult:
    page = session.call("hashline_read", {"path": name}).data()
    anchor, _, text = page["lines"][1].partition("|")
    edit = {"operation": "replace", "start": anchor, "text": f"{int(text) + 1:08}"}
    return session.call("hashline_edit", {"path": name, "revision": page["revision"], **edit})


def _two_directories(trial: Trial) -> tuple[Path, list[str]]:
    root = trial.folder()
    (root / "a").mkdir()
    (root / "b").mkdir()
    return root, ["a/file.txt", "b/file.txt"]


def _until_applied(trial: Trial, label: str, call: Callable[[], ToolResult]) -> int:
    """How often the call was overtaken first."""
    overtaken = 0
    while (result := call()).code in _OVERTAKEN:
        overtaken += 1
    trial.require(not result.is_error, f"{label}: a call failed", result.text)
    return overtaken


def _counter(
    trial: Trial,
    label: str,
    each: int,
    increment: Increment,
    *,
    recover: bool = False,
    linked: bool = False,
    threads: bool = False,
) -> None:
    root, names = _two_directories(trial)
    (root / names[0]).write_text(f"before\n{0:08}\nafter\n")
    if linked:
        os.symlink(root / names[0], root / names[1])
    session = Session(root, Config(recover=recover))

    def count_up(worker: int, own: Trial) -> int:
        call = partial(increment, session, names[worker % 2 if linked else 0])
        return sum(_until_applied(own, label, call) for _ in range(each))

    def in_process(worker: int, own: Trial) -> None:
        own.counts[f"{label}: races lost and retried"] += count_up(worker, own)

    def in_threads(own: Trial) -> None:
        with ThreadPoolExecutor(WORKERS) as pool:
            own.counts[f"{label}: races lost and retried"] += sum(pool.map(count_up, range(WORKERS), [own] * WORKERS))

    in_children(trial, *([in_threads] if threads else [partial(in_process, worker) for worker in range(WORKERS)]))
    text = (root / names[0]).read_text()
    trial.counts[f"{label}: increments in the file"] = int(text.split()[1])
    trial.require(text == f"before\n{each * WORKERS:08}\nafter\n", f"{label}: an update was lost", text)
    trial.require(not [*root.rglob(".*")], f"{label}: files were left behind")


def _opposite_orders(trial: Trial, each: int) -> None:
    label = "two files in opposite orders"
    root, names = _two_directories(trial)
    for name in names:
        (root / name).write_text(f"before\n{0:08}\nafter\n")

    def increment_both(session: Session, order: list[str]) -> ToolResult:
        lines = {name: session.read(name).lines[1] for name in order}
        ops = [
            {"op": "replace", "file_path": name, "pos": line.anchor, "lines": [f"{int(line.text) + 1:08}"]}
            for name, line in lines.items()
        ]
        return session.call("edit", {"edits": ops})

    def work(order: list[str], own: Trial) -> None:
        call = partial(increment_both, Session(root), order)
        own.counts[f"{label}: races lost and retried"] += sum(_until_applied(own, label, call) for _ in range(each))

    in_children(trial, *(partial(work, names[:: 1 if worker % 2 else -1]) for worker in range(WORKERS)))
    counts = [int((root / name).read_text().split()[1]) for name in names]
    trial.counts[f"{label}: increments in each file"] = min(counts)
    trial.require(counts == [each * WORKERS] * 2, f"{label}: an update was lost", counts)


def _own_lines(trial: Trial, each: int) -> None:
    """With `recover`, callers that share a file but no line never get in each other's way."""
    root, label = trial.folder(), "8 processes on their own lines, with recover"
    (root / "file.txt").write_text("".join(f"{worker} 0\n" for worker in range(WORKERS)))

    def work(worker: int, own: Trial) -> None:
        session = Session(root, Config(recover=True))
        for number in range(1, each + 1):
            op = {"op": "replace", "pos": session.read("file.txt").lines[worker].anchor, "lines": f"{worker} {number}"}
            result = session.call("edit", {"file_path": "file.txt", "edits": [op]})
            own.counts[f"{label}: edits"] += 1
            own.require(not result.is_error, f"{label}: a call was refused", result.text)

    in_children(trial, *(partial(work, worker) for worker in range(WORKERS)))
    text = (root / "file.txt").read_text()
    trial.require(
        text == "".join(f"{worker} {each}\n" for worker in range(WORKERS)), f"{label}: an update was lost", text
    )
