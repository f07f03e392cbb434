"""The ledger on disk: it lasts, and it is private, bounded and harmless when damaged."""

import os
import shutil
import stat
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import pytest

from hashline_tools import Code, Config, Session
from hashline_tools.hosts import store
from hashline_tools.hosts.store import DiskStore

from ..support.systems import posix_only
from ..support.workspace import anchor_of, replace


class Runs:
    """Each call is a new session over one store, as on the command line."""

    def __init__(self, directory: Path) -> None:
        self.root, self.state, self.temporary = directory / "root", directory / "state", directory / "temporary"
        self.file = self.root / "a.txt"
        self.warnings: list[str] = []

    def session(self, name: str = "main") -> Session:
        return Session(self.root, Config(recover=True), store=DiskStore(name, self.warnings.append))

    def read(self, name: str = "main") -> str:
        return self.session(name).read("a.txt").lines[1].anchor

    def edit(self, anchor: str, name: str = "main") -> Code | None:
        op = {"op": "replace", "pos": anchor, "lines": ["TWO"]}
        return self.session(name).call("edit", {"file_path": "a.txt", "edits": [op]}).code

    def entries(self, pattern: str = "*") -> list[Path]:
        return sorted(self.state.glob(f"sessions/*/{pattern}"))


@pytest.fixture
def runs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Runs:
    runs = Runs(tmp_path)
    runs.root.mkdir()
    runs.temporary.mkdir()
    runs.file.write_text("one\ntwo\nthree\n")
    monkeypatch.setenv("HASHLINE_STATE_DIR", str(runs.state))
    monkeypatch.setattr(tempfile, "tempdir", str(runs.temporary))
    return runs


def test_a_line_is_followed_between_runs(runs: Runs) -> None:
    anchor = runs.read()
    runs.file.write_text("zero\none\ntwo\nthree\n")
    assert runs.edit(anchor) is None
    assert runs.file.read_text() == "zero\none\nTWO\nthree\n"


def test_sessions_share_nothing(runs: Runs) -> None:
    assert runs.edit(runs.read(), "../other") is Code.NOT_OBSERVED
    assert os.listdir(runs.state) == ["sessions"]


@posix_only("modes")
def test_everything_is_private(runs: Runs) -> None:
    runs.read()
    assert len(runs.entries()) == 2
    assert [path for path in (runs.state, *runs.state.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def swapped_for(make: Callable[[Path], object]) -> Callable[[Path], object]:
    def swap(path: Path) -> None:
        path.unlink()
        make(path)

    return swap


DAMAGE: dict[str, Callable[[Path], object]] = {
    "deleted": Path.unlink,
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "altered": lambda path: path.write_bytes(path.read_bytes()[:-1] + b"?"),
    "huge": lambda path: os.truncate(path, 1 << 40),
    "directory": swapped_for(Path.mkdir),
    "FIFO": swapped_for(lambda path: os.mkfifo(path)),
    "symlink": swapped_for(lambda path: path.symlink_to(Path(os.environ["HASHLINE_STATE_DIR"], "bystander"))),
}

LACKING = {"huge": posix_only("truncate that leaves a hole"), "FIFO": posix_only("FIFOs")}


@pytest.mark.parametrize("damage", [pytest.param(name, marks=LACKING.get(name, ())) for name in DAMAGE])
def test_damage_only_forces_a_new_read(runs: Runs, damage: str) -> None:
    anchor, codes = runs.read(), list[Code | None]()
    (runs.state / "bystander").write_text("kept")
    for path in *runs.entries(), runs.state / "sessions/tally":
        DAMAGE[damage](path)
    # In a thread, so that a hang is a failure.
    caller = threading.Thread(target=lambda: codes.extend([runs.edit(anchor), runs.edit(runs.read())]), daemon=True)
    caller.start()
    caller.join(5)
    assert codes == [Code.NOT_OBSERVED, None]
    assert (runs.state / "bystander").read_text() == "kept"


def test_without_the_old_contents_every_line_is_new(runs: Runs) -> None:
    anchor = runs.read()
    runs.entries("*.sketch")[0].write_text("one\nother\nthree\n")
    runs.file.write_text("one\nother\nthree\nfour\n")
    assert runs.edit(anchor) is Code.STALE_ANCHOR


def test_the_temporary_directory_stands_in(runs: Runs) -> None:
    runs.state.touch()
    assert runs.edit(runs.read()) is None
    assert runs.warnings == []


@posix_only("temporary directory that users share")
def test_a_stand_in_that_others_can_enter_is_not_used(runs: Runs) -> None:
    runs.state.touch()
    (shared := runs.temporary / f"hashline-{os.getuid()}").mkdir()
    shared.chmod(0o777)
    assert runs.edit(runs.read()) is Code.NOT_OBSERVED
    assert "HASHLINE_STATE_DIR" in runs.warnings[0]
    assert os.listdir(shared) == []


def test_a_session_outlives_its_state_directory(runs: Runs) -> None:
    session = runs.session()
    anchor = session.read("a.txt").lines[1].anchor
    shutil.rmtree(runs.state)
    assert session.edit("a.txt", [{"op": "replace", "pos": anchor, "lines": ["TWO"]}]).changed


def test_the_store_is_bounded_and_drops_contents_first(runs: Runs, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(store, "TOTAL_BYTES", 10 * 4096)
    monkeypatch.setattr(store, "_PRUNE_EVERY_BYTES", 1)
    for number in range(10):
        runs.read(str(number))
    assert (len(runs.entries("*.ledger")), len(runs.entries("*.sketch"))) == (10, 0)
    runs.read()
    assert len(runs.entries()) == 10


def test_old_entries_go_even_if_one_cannot(runs: Runs) -> None:
    runs.read()
    (stuck := runs.entries()[0].with_name("0" * 32 + ".sketch")).mkdir()
    for path in runs.entries():
        os.utime(path, (0, 0 if path == stuck else time.time() - store.KEPT_SECONDS - 1))
    store.prune(str(runs.state / "sessions"))
    assert runs.entries() == [stuck]


def test_no_text_of_a_file_that_was_only_read_or_searched_is_kept(runs: Runs) -> None:
    runs.file.write_text("[section]\nTOKEN=hunter2(really)\nother\n")
    runs.read()
    runs.session().grep("TOKEN|other")
    kept = b"".join(path.read_bytes() for path in runs.state.rglob("*") if path.is_file())
    assert kept and not any(word in kept for word in (b"hunter2", b"section", b"really"))


def test_entries_expire_however_little_the_store_is_used(runs: Runs) -> None:
    runs.read("long ago")
    old = runs.entries()
    for path in runs.state.rglob("*"):
        os.utime(path, (0, time.time() - store.KEPT_SECONDS - 1))
    runs.read()
    assert old and not any(path.exists() for path in old)


def test_a_large_file_that_keeps_changing_is_followed_from_its_second_change(runs: Runs) -> None:
    def call(tool: str, **arguments: object) -> str:
        runs.file.write_text(f"{time.monotonic_ns()}\n" + runs.file.read_text().partition("\n")[2])
        session = Session(runs.root, Config(read_stream_min_size=1), store=DiskStore("s", pytest.fail, sketch_bytes=0))
        return session.call(tool, {"file_path": "a.txt", **arguments}).text

    refusal = call("edit", edits=[replace(anchor_of(call("read"), "three"), "THREE")])
    call("edit", edits=[replace(anchor_of(refusal, "three"), "THREE")])
    assert runs.file.read_text().endswith("two\nTHREE\n")
