"""A call on several files under a kill or a signal, and calls that wait for one another."""

import itertools
import json
import os
import shutil
import signal
import threading

import pytest

from hashline_tools import Session
from hashline_tools.hosts.store import DiskStore

from ..support.stopping import AtChange, Call, OnceChanged, stopped
from ..support.systems import WINDOWS, posix_only
from ..support.workspace import locked, op, replace

OLD = {"a/one.txt": "1\nx\n", "b/two.txt": "2\n", "b/gone.txt": "3\n", "c/old.txt": "4\n"}
NEW = {"a/one.txt": "1\n", "b/two.txt": "2\nx\n", "c/new.txt": "4\n", "d/e/made.txt": "5\n"}


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve() / "root"


def tree(root):
    return {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*") if path.is_file()}


def prepared(root, **options):
    """Returns the call that makes NEW of OLD."""
    shutil.rmtree(root, ignore_errors=True)
    for name, text in OLD.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    edits = [
        op("move", Session(root).read("a/one.txt").lines[1].anchor, to_file="b/two.txt"),
        op("delete_file", file_path="b/gone.txt"),
        op("rename_file", file_path="c/old.txt", to_file="c/new.txt"),
        op("create_file", file_path="d/e/made.txt", lines=["5"]),
    ]
    return Call(root, "edit", {"file_path": "a/one.txt", "edits": edits}, ("b/gone.txt", "a/one.txt"), **options)


def halfway(root):
    """Kill the call once it has written one file."""
    assert stopped(prepared(root), OnceChanged(root / "b/gone.txt"))


def test_after_a_kill_at_any_point_the_next_call_makes_it_whole(root):
    outcomes, names = set(), itertools.cycle(sorted({*OLD, *NEW}))
    for nth in itertools.count():
        if not stopped(prepared(root), AtChange(nth)):
            break
        Session(root).call("read", {"file_path": next(names)})
        visible = {name: text for name, text in tree(root).items() if ".hashline" not in name}
        assert visible in (OLD, NEW), nth
        for name in {*OLD, *NEW}:
            Session(root).call("read", {"file_path": name})
        assert tree(root) == visible and not [*root.rglob(".*")], nth
        outcomes.add(visible == NEW)
    assert outcomes == {False, True}


def test_a_kill_during_the_recovery_is_recovered_too(root):
    for nth in itertools.count():
        halfway(root)
        was_stopped = stopped(Call(root, "read", {"file_path": "a/one.txt"}), AtChange(nth))
        for name in {*OLD, *NEW}:
            Session(root).call("read", {"file_path": name})
        assert tree(root) == NEW, nth
        if not was_stopped:
            break
    assert nth > 5


def test_a_kill_while_a_failed_call_is_taken_back_leaves_it_whole(root):
    for nth in itertools.count(30):
        was_stopped = stopped(prepared(root, failing="one.txt"), AtChange(nth))
        for name in {*OLD, *NEW}:
            Session(root).call("read", {"file_path": name})
        assert tree(root) in (OLD, NEW), nth
        if not was_stopped:
            break
    assert tree(root) == OLD


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGBREAK if WINDOWS else signal.SIGHUP])
def test_a_signal_waits_until_the_call_is_whole_and_can_be_undone(root, number):
    assert stopped(prepared(root, store="s"), OnceChanged(root / "b/gone.txt"), number)
    assert tree(root) == NEW
    Session(root, store=DiskStore("s", pytest.fail)).edit("a/one.txt", [op("undo")])
    assert tree(root) == OLD and not (root / "d").exists()


@pytest.mark.parametrize("tool", ["read", "grep", "hashline_read", "edit"])
def test_any_tool_completes_it_and_says_so_even_in_a_moved_project(root, tool):
    halfway(root)
    moved = root.rename(root.with_name("moved"))
    more = {"grep": {"pattern": "."}, "edit": {"edits": [op("append", lines="y")], "dry_run": True}}.get(tool, {})
    result = Session(moved).call(tool, {"path": "a/one.txt", **more})
    assert not result.is_error and "has now been completed" in result.text
    assert tree(moved) == NEW


def test_it_is_completed_in_a_deep_directory(root):
    """At this depth Windows gives some of the stages, but not all, the form for long paths."""
    deep = root / ("d" * (164 - len(str(root))))
    halfway(deep)
    assert "has now been completed" in Session(deep).read("b/two.txt").text
    assert tree(deep) == NEW and not [*deep.rglob(".*")]


def test_it_is_not_completed_over_a_file_that_has_changed_since(root):
    halfway(root)
    (root / "a/one.txt").write_text("theirs\n")
    session, call = Session(root), {"file_path": "a/one.txt", "edits": [op("append", lines="y")]}
    refusal = session.call("edit", call)
    assert refusal.code == "FS_STALE_VERSION" and "a/one.txt changed since" in refusal.text
    assert "Written: b/gone.txt" in refusal.text
    assert not session.call("edit", call).is_error
    assert tree(root)["a/one.txt"] == "theirs\ny\n" and not [*root.rglob(".*")]


def test_a_caller_that_may_not_write_all_its_files_says_so_and_leaves_it(root):
    halfway(root)
    left, confined = tree(root), Session(root / "a")
    assert "cannot be finished from here" in confined.read("one.txt").text
    assert confined.call("edit", {"file_path": "one.txt", "edits": [op("append", lines="y")]}).is_error
    assert tree(root) == left
    Session(root).read("a/one.txt")
    assert tree(root) == NEW


def test_a_journal_of_a_later_version_is_left_alone(root):
    halfway(root)
    (journal,) = root.rglob("journal")
    assert json.loads(journal.read_text())["version"] == 1
    journal.write_text('{"version": 2}')
    left = tree(root)
    assert "a later version" in Session(root).read("b/two.txt").text and tree(root) == left


def test_a_symlink_in_a_stages_place_is_not_followed(root):
    halfway(root)
    (stage,) = root.glob("a/.*")
    stage.symlink_to(stage.rename(root.with_name("elsewhere")))
    kept = tree(root.with_name("elsewhere"))
    Session(root).read("a/one.txt")
    assert tree(root.with_name("elsewhere")) == kept


@posix_only("limit on descriptors that a process can set")
def test_a_call_takes_few_descriptors_and_little_state_however_many_files(tmp_path):
    import resource

    names = [f"{number}/f.txt" for number in range(200)]
    for name in names:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("a\n")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 30, limits[1]))
    try:
        session = Session(tmp_path, store=DiskStore("s", pytest.fail))
        assert len(session.edit("", [op("append", file_path=name, lines="b") for name in names]).files) == 200
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    state = [os.path.join(top, name) for top, _, found in os.walk(os.environ["HASHLINE_STATE_DIR"]) for name in found]
    assert sum(map(os.path.getsize, state)) < 200 * 2000


@pytest.mark.parametrize("shared", ["session", "store"])
def test_a_call_that_waits_delays_only_calls_on_its_files(root, shared):
    prepared(root)
    one = Session(root, store=DiskStore("s", pytest.fail))
    other = one if shared == "session" else Session(root, store=DiskStore("s", pytest.fail))
    waiting = threading.Thread(target=one.edit, args=["b/two.txt", [op("append", lines="late")]])
    with locked(root / "b/two.txt"):
        waiting.start()
        waiting.join(0.1)
        other.edit("b/gone.txt", [replace(other.read("b/gone.txt").lines[0].anchor, "beside")])
        assert waiting.is_alive()
    waiting.join()
    assert (tree(root)["b/gone.txt"], tree(root)["b/two.txt"]) == ("beside\n", "2\nlate\n")


def test_a_resend_that_completes_its_own_first_sending_is_not_applied_again(root):
    prepared(root)
    call = {"edits": [op("append", file_path=name, lines=["new"]) for name in ("a/one.txt", "b/two.txt")]}
    assert stopped(Call(root, "edit", call), OnceChanged(root / "a/one.txt"))
    assert "already applied" in Session(root).call("edit", call).text
    assert tree(root) == {**OLD, "a/one.txt": "1\nx\nnew\n", "b/two.txt": "2\nnew\n"}


def test_a_failure_among_many_files_leaves_them_all_as_they_were(root, monkeypatch):
    prepared(root)
    calls, real = itertools.count(), os.fsync

    def failing_once(descriptor):
        if next(calls) == 25:
            raise OSError(28, "No space left on device")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", failing_once)
    edits = [op("create_file", file_path=f"many/{number}.txt", lines=["new"]) for number in range(50)]
    assert "No space left" in Session(root).call("edit", {"edits": edits}).text
    assert tree(root) == OLD and not (root / "many").exists()
