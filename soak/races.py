"""Another program, which takes no lock, acts just before each system call of a read or an edit in turn."""

import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from itertools import count, product
from pathlib import Path

from hashline_tools import Session, ToolResult

from .trial import Trial

_OLD, _NEW, _THEIRS, _SECRET = b"one\ntwo\n", b"ONE\ntwo\n", b"one\ntwo\ntheirs\n", b"one\nCANARY\n"


def _delete(file: Path, canary: Path) -> None:
    file.unlink()


def _rewrite(file: Path, canary: Path) -> None:
    file.write_bytes(_THEIRS)


def _swap_file(file: Path, canary: Path) -> None:
    file.unlink()
    file.symlink_to(canary / file.name)


def _swap_directory(file: Path, canary: Path) -> None:
    file.parent.rename(file.parent.with_name("was"))
    file.parent.symlink_to(canary)


_ACTS = (_delete, _rewrite, _swap_file, _swap_directory)


def run(trial: Trial) -> None:
    for act, way in product(_ACTS, ("read", "edit", "edit of two files", "hashline_edit")):
        step = trial.size(6, 1)
        for moment in count(trial.random.randrange(step), step):
            if not _race(trial, act, way, moment):
                break


def _interrupted(call: Callable[[], ToolResult], moment: int, act: Callable[[], None]) -> tuple[ToolResult, list[str]]:
    """The result, and the system calls that the call made after `act`."""
    calls = list[str]()

    def watch(frame: object, event: str, function: object) -> None:
        module, name = getattr(function, "__module__", ""), getattr(function, "__name__", "")
        if event == "c_call" and module in ("posix", "fcntl", "io", "_io") and name != "fspath":
            if len(calls) == moment:
                act()
            calls.append(name)

    sys.setprofile(watch)
    try:
        return call(), calls[moment:]
    finally:
        sys.setprofile(None)


def _call(session: Session, way: str, name: str) -> Callable[[], ToolResult]:
    if way == "read":
        return partial(session.call, "read", {"file_path": name})
    if way == "hashline_edit":
        page = session.call("hashline_read", {"path": name}).data()
        edit = {"revision": page["revision"], "operation": "replace", "start": page["lines"][0], "text": "ONE"}
        return partial(session.call, way, {"path": name, **edit})
    op = {"op": "replace", "pos": session.read(name).lines[0].anchor, "lines": ["ONE"]}
    more = [{"op": "create_file", "file_path": "other.txt", "lines": []}] * (way == "edit of two files")
    return partial(session.call, "edit", {"file_path": name, "edits": [op, *more]})


def _race(trial: Trial, act: Callable[[Path, Path], None], way: str, moment: int) -> bool:
    """False once `moment` is past the end of the call."""
    home = trial.folder()
    file, canary = home / "root/sub/a.txt", home / "canary"
    for path, data in (file, _OLD), (canary / file.name, _SECRET):
        path.parent.mkdir(parents=True)
        path.write_bytes(data)
    result, later = _interrupted(_call(Session(home / "root"), way, "sub/a.txt"), moment, partial(act, file, canary))
    detail = f"{act.__name__} before {later[:3]} of {way}: {result.text}"
    untouched = os.listdir(canary) == [file.name] and (canary / file.name).read_bytes() == _SECRET
    trial.require(untouched and "CANARY" not in result.text, "a call reached outside the root", detail)
    is_created = (home / "root/other.txt").exists()
    trial.require(is_created == (way == "edit of two files" and not result.is_error), "a call was half made", detail)
    if later and act is _swap_directory:
        moved = (home / "root/was" / file.name).read_bytes()
        trial.require(moved == (_OLD if result.is_error or way == "read" else _NEW), "the reply is untrue", detail)
    elif later:
        trial.require(not [*file.parent.glob(".*")], "files were left behind", detail)
        theirs = None if act is _delete else _THEIRS if act is _rewrite else _SECRET
        if (file.read_bytes() if file.exists() else None) != theirs:
            trial.counts[f"{way}: the other program's change was lost, after the last check"] += 1
            # Nothing comes between the check and the rename.
            trial.require(later[0] == "replace", "a change before the last check was lost", detail)
    trial.counts[f"{way}: races"] += bool(later)
    shutil.rmtree(home)
    return bool(later)
