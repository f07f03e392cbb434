"""Promise 3: whenever a process is killed or signalled, a call on several files is made whole or not at all.

A child makes one call after another. Each moves a line between two files, edits a third through `replace_hits`,
renames a fourth, creates a file and deletes the one that the call before created.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count, cycle, islice
from pathlib import Path
from typing import NoReturn

from hashline_tools import Session
from hashline_tools.hosts.store import DiskStore

from .trial import Trial

_BODY = b"".join(b"body %d %s\n" % (number, b"." * 200) for number in range(1000))
_STOCK = 500
Tree = dict[str, bytes]


def run(trial: Trial) -> None:
    root = trial.folder()
    subprocess.run(["git", "init", "-q", root / "git", "--bare"], check=True)
    seconds = {several: _one_call_takes(root / "work", several) for several in (True, False)}
    signals = islice(cycle((signal.SIGINT, signal.SIGTERM)), trial.size(40, 1000))
    rounds = [(number, True) for number in (*[signal.SIGKILL] * trial.size(80, 1000), *signals)]
    for number, several in rounds + [(signal.SIGKILL, False)] * trial.size(20, 300):
        _stop_one(trial, root / "work", number, several, trial.random.uniform(0, 2.5 * seconds[several]))


def _version(calls: int, several: bool) -> Tree:
    target = {"target.txt": b"".join(b"line %d\n" % number for number in reversed(range(calls))) + _BODY}
    others = {
        "a/source.txt": b"".join(b"line %d\n" % number for number in range(calls, _STOCK)) + _BODY,
        "b/counter.txt": b"count %d\n" % calls,
        f"b/renamed {calls}.bin": b"\0binary",
        f"c/made {calls}.txt": b"made\n",
    }
    return {**target, **others} if several else target


def _prepare(root: Path, several: bool) -> None:
    shutil.rmtree(root, ignore_errors=True)
    for name, data in _version(0, several).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    (root.parent / "cache").unlink(missing_ok=True)
    os.link(root / "target.txt", root.parent / "cache")


def _call(session: Session, number: int, several: bool, ready: int | None = None) -> None:
    edits: list[dict[str, object]] = [{"op": "prepend", "file_path": "target.txt", "lines": [f"line {number}"]}]
    if several:
        pos = session.read("a/source.txt", limit=1).lines[0].anchor
        made, renamed = session.read(f"c/made {number}.txt").path, f"b/renamed {number}.bin"
        edits = [
            {"op": "move", "file_path": "a/source.txt", "pos": pos, "to_file": "target.txt", "to": "start"},
            {"op": "replace_hits", "id": session.grep(r"[0-9]+", "b/counter.txt").id, "new_text": str(number + 1)},
            {"op": "rename_file", "file_path": renamed, "to_file": f"b/renamed {number + 1}.bin"},
            {"op": "create_file", "file_path": f"c/made {number + 1}.txt", "lines": ["made"]},
            {"op": "delete_file", "file_path": made},
        ]
    if ready is not None:
        os.write(ready, b".")
    session.edit("target.txt", edits)


def _one_call_takes(root: Path, several: bool) -> float:
    _prepare(root, several)
    _call(session := Session(root), 0, several)
    started = time.monotonic()
    _call(session, 1, several)
    return time.monotonic() - started


def _call_until_stopped(session: Session, several: bool, progress: int) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # Python drops an interrupt that arrives in a finalizer, such as that of a finished subprocess.
        sys.unraisablehook = lambda lost: os._exit(int(lost.exc_type is not KeyboardInterrupt))
        for number in count():
            _call(session, number, several, progress)
    except KeyboardInterrupt:
        os._exit(0)
    finally:
        os._exit(1)


def _stop_one(trial: Trial, root: Path, number: signal.Signals, several: bool, delay: float) -> None:
    _prepare(root, several)
    store = DiskStore(str(trial.counts.total()), print)
    reader, writer = os.pipe()
    if not (child := os.fork()):
        _call_until_stopped(Session(root, store=store), several, writer)
    os.close(writer)
    with open(reader, "rb", buffering=0) as progress:
        progress.read(1)
        if trial.random.random() < 0.5:
            time.sleep(delay)
        else:
            _wait_for_first_write(root)
        os.kill(child, number)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        finished = len(progress.readall())
    label = f"{number.name} during calls on {'several files' if several else 'one file'}"
    trial.counts[label] += 1
    trial.require(status in (0, -number), f"{label}: the caller failed by itself", status)
    whole = [_version(calls, several) for calls in (finished, finished + 1)]
    if number is signal.SIGKILL:
        _next_call(trial, label, root, whole)
    if trial.require((tree := _tree(root)) in whole, f"{label}: a mixed state, or a stray file", sorted(tree)):
        trial.require(not [*root.rglob(".*")], f"{label}: a directory was left behind")
        if number is not signal.SIGKILL and (calls := finished + whole.index(tree)):
            undone = Session(root, store=store).call("edit", {"file_path": "target.txt", "edits": [{"op": "undo"}]})
            trial.require(_tree(root) == _version(calls - 1, several), f"{label}: undo was lost", undone.text)
    trial.require((root.parent / "cache").read_bytes() == _BODY, f"{label}: another hard link was written")


def _wait_for_first_write(root: Path) -> None:
    """The writes are a small part of a call, so half of the signals are aimed at them."""
    deadline, first = time.monotonic() + 10, root / "b/renamed 1.bin"
    inode = (root.parent / "cache").stat().st_ino
    while not first.exists() and (root / "target.txt").stat().st_ino == inode and time.monotonic() < deadline:
        pass


def _next_call(trial: Trial, label: str, root: Path, whole: list[Tree]) -> None:
    """One read, of any of the call's files, from another process."""
    names = sorted({*whole[0], *whole[1]})
    visible = {name: data for name, data in _tree(root).items() if ".hashline" not in name}
    trial.counts[f"{label}: mixed until the next call"] += visible not in whole
    if [*root.rglob(".*")]:
        trial.counts[f"{label}: left a stage until the next call"] += 1
        git = ["git", f"--git-dir={root.parent / 'git'}", f"--work-tree={root}", "add", "-A", "--dry-run"]
        added = subprocess.run(git, cwd=root, capture_output=True, check=True).stdout
        trial.require(b".hashline" not in added, f"{label}: git would add a temporary file", added)
    Session(root).call("read", {"file_path": trial.random.choice(names)})
    visible = {name: data for name, data in _tree(root).items() if ".hashline" not in name}
    trial.require(visible in whole, f"{label}: still mixed after the next call", sorted(visible))
    # A call that was killed while taking or dropping its locks had not reached, or had left, some of its files.
    if [*root.rglob(".*")]:
        trial.counts[f"{label}: left an empty-handed stage until a call on its own file"] += 1
        trial.require(not [*root.rglob("begun")], f"{label}: an unfinished call was left")
        for name in names:
            Session(root).call("read", {"file_path": name})


def _tree(root: Path) -> Tree:
    tree = {}
    for path in root.rglob("*"):
        with suppress(IsADirectoryError):
            tree[path.relative_to(root).as_posix()] = path.read_bytes()
    return tree
