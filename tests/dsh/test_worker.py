"""The worker's life: crashes, cancellation, slow calls, and failure to start."""

import io
import json
import os
import random
import select
import struct
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hashline_tools.hosts.store import SKETCH_BYTES
from hashline_tools.interfaces.dsh.frames import BadFrame, read_frame, write_frame
from hashline_tools.interfaces.dsh.worker import IDLE_SESSIONS

from ..support.dsh import TIMEOUT, Dsh, plugin
from ..support.scripted_model import text_of, tool_use
from .helpers import EDIT, EDITED, NOTES, READ, ControlledDsh, anchors, exits, linux_only, replace


def cancellable(dsh, call):
    """A turn that is not expected to complete."""
    dsh.model.script[dsh.session.id].append([tool_use(*call)])
    return lambda: dsh.session.run("go")


@linux_only
def test_an_idle_worker_that_is_killed_keeps_its_ledger(dsh, notes):
    dsh.batch([READ])
    dsh.kill_worker()
    dsh.batch([EDIT])
    assert notes.read_text() == EDITED
    dsh.kill_worker()
    assert dsh.batch([EDIT])[0].code == "HASHLINE_STALE_ANCHOR"
    dsh.call("edit", file_path="notes.txt", edits=[{"op": "undo"}])
    assert notes.read_text() == NOTES


@linux_only
def test_a_call_whose_worker_is_killed_before_it_writes_runs_again(remote, notes):
    remote.batch([READ])
    with remote.held("read", notes, lambda: remote.batch([EDIT])) as edit:
        remote.kill_worker()
    assert not edit.result()[0].is_error and notes.read_text() == EDITED


@linux_only
def test_a_call_whose_worker_is_killed_while_it_writes_says_so_and_is_not_repeated(dsh, notes):
    dsh.batch([READ])
    append = ("edit", {"file_path": "notes.txt", "edits": [{"op": "append", "lines": ["once"]}]})
    with dsh.held("write", notes, lambda: dsh.batch([append])) as edit:
        dsh.kill_worker()
    assert edit.result()[0].code == "FS_IO_ERROR" and "may have been written" in edit.result()[0].text
    assert notes.read_text() == NOTES + "once\n"
    assert [result.code for result in dsh.batch([EDIT, EDIT])] == ["FS_STALE_VERSION", None]


@linux_only
@pytest.mark.parametrize(("padding", "code"), [(0, None), (SKETCH_BYTES, "HASHLINE_STALE_ANCHOR")])
def test_after_a_restart_only_a_small_file_is_followed_through_an_outside_change(dsh, notes, padding, code):
    notes.write_text(NOTES + "x" * padding + "\n")
    earlier, deadline = set(dsh.state.rglob("*.sketch")), time.monotonic() + TIMEOUT
    dsh.batch([READ])
    while not padding and not any(path.stat().st_size for path in set(dsh.state.rglob("*.sketch")) - earlier):
        assert time.monotonic() < deadline, "no sketch followed the reply"
    dsh.kill_worker()
    notes.write_text(notes.read_text().replace("theta", "iota"))
    assert [result.code for result in dsh.batch([EDIT, EDIT])] == ["FS_STALE_VERSION", code]


def test_a_session_that_left_memory_keeps_its_ledger(dsh, notes):
    dsh.batch([READ])
    for _ in range(IDLE_SESSIONS + 1):
        dsh.batch([READ], dsh.other_session())
    dsh.batch([EDIT])
    assert notes.read_text() == EDITED


def test_an_edit_cancelled_before_its_write_writes_nothing(remote, notes):
    remote.batch([READ])
    with remote.held("read", notes, cancellable(remote, EDIT)) as turn:
        remote.controls("cancel", remote.session.id)
        assert turn.result().finish_reason == "aborted"  # even though the read is still stuck
    assert "beta" in anchors(remote.batch([READ])[0].text)


def test_an_edit_cancelled_between_two_files_finishes(dsh, notes):
    second = notes.with_name("second.txt")
    second.write_text(NOTES)
    dsh.batch([READ, ("read", {"file_path": "second.txt"})])
    edits = [replace("2#YB", "BETA"), replace("2#YB", "BETA", file_path="second.txt")]
    with dsh.held("write", second, cancellable(dsh, ("edit", {"file_path": "notes.txt", "edits": edits}))) as turn:
        dsh.controls("cancel", dsh.session.id)
    assert turn.result().finish_reason == "aborted"
    assert notes.read_text() == second.read_text() == EDITED


@linux_only
def test_cancelling_grep_stops_ripgrep(dsh, notes):
    # ripgrep waits for the end of this ignore file for as long as we hold it open.
    fifo = notes.with_name(".ignore")
    os.mkfifo(fifo)
    with ThreadPoolExecutor(1) as pool:
        turn = pool.submit(cancellable(dsh, ("grep", {"pattern": "beta"})))
        with fifo.open("wb") as pipe:
            dsh.controls("cancel", dsh.session.id)
            assert turn.result().finish_reason == "aborted"
            reader_gone = select.poll()
            reader_gone.register(pipe, select.POLLERR)
            assert reader_gone.poll(TIMEOUT * 1000)
    assert not dsh.batch([READ])[0].is_error


def test_a_slow_call_does_not_stall_another_session(remote, notes):
    slow, other = notes.with_name("slow.txt"), remote.other_session()
    slow.write_text("slow\n")
    with remote.held("read", slow, lambda: remote.call("read", file_path="slow.txt")) as read:
        remote.batch([READ, EDIT], other)
        assert notes.read_text() == EDITED and not read.done()
    assert "slow" in anchors(read.result().text)


def test_sessions_that_edit_one_file_at_once_lose_nothing(dsh, notes):
    def append(number, session):
        call = ("edit", {"file_path": "notes.txt", "edits": [{"op": "append", "lines": [f"by {number}"]}]})
        while (code := dsh.batch([READ, call], session)[1].code) == "FS_STALE_VERSION":
            pass
        return code

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(append, range(6), [dsh.other_session() for _ in range(6)])) == [None] * 6
    assert sorted(notes.read_text().removeprefix(NOTES).splitlines()) == [f"by {number}" for number in range(6)]


@linux_only
def test_no_key_reaches_the_worker(dsh, notes):
    dsh.batch([READ])
    host, worker = (Path(f"/proc/{pid}/environ").read_bytes() for pid in [dsh.process.pid, *dsh.workers()])
    for name in b"DEEPSEEK_API_KEY=", b"OTHER_PROVIDER_TOKEN=":
        assert name in host and name not in worker
    assert b"HASHLINE_STATE_DIR=" in worker


@linux_only
@pytest.mark.parametrize("killed", [False, True])
def test_the_worker_exits_with_dsh(tmp_path, killed):
    with ControlledDsh(tmp_path, [plugin()]) as dsh, exits(*dsh.workers()):
        dsh.process.kill() if killed else dsh.harness.close()


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"python": "/no/such/python"}, "ENOENT"),
        ({"python": "false"}, "exit status 1"),
        ({"python": None}, 'no "python" setting'),
        ({"hashLength": 9}, "hashLength must be a whole number from 2 to 4"),
    ],
)
def test_a_failure_to_start_is_loud(tmp_path, notes, config, cause):
    patch = plugin()
    patch[0]["insert"][0]["config"] |= config
    with Dsh(tmp_path, [patch]) as dsh:
        stock_edit = ("edit", {"file_path": "notes.txt", "old_string": "beta", "new_string": "BETA"})
        results = dsh.batch([READ, stock_edit])
        for text in dsh.stderr, text_of(dsh.model.requests[-1].body["system"]), *(result.text for result in results):
            assert "Hashline could not start" in text and cause in text and "hashline doctor" in text
    assert all(result.is_error for result in results) and notes.read_text() == NOTES


def test_a_clash_with_another_plugins_tools_is_loud(tmp_path):
    first, second = plugin(protocol="revision"), plugin(protocol="revision")
    second[0]["insert"][0]["id"] = "another"
    with Dsh(tmp_path, [first, second]) as dsh:
        dsh.request()
        assert 'Hashline could not start: tool "hashline_read" is already registered' in dsh.stderr


def test_frames_round_trip():
    stream, message = io.BytesIO(), {"type": "call", "text": "中\ud800"}
    write_frame(stream, message, [b"a" * (3 << 20), b"b"])
    write_frame(stream, {"type": "done"})
    stream.seek(0)
    assert [read_frame(stream) for _ in range(3)] == [(message, b"a" * (3 << 20) + b"b"), ({"type": "done"}, b""), None]


def test_damaged_frames_are_refused_in_little_memory():
    chance, outcomes = random.Random(3), set()
    bodies = [json.dumps({"type": "call", "id": 1}).encode(), b"[]", b'{"type":1}', b"[" * 50_000, b"9" * 5000, b"\xff"]
    tracemalloc.start()
    try:
        for _ in range(3000):
            body = chance.choice(bodies)
            data = bytearray(struct.pack(">II", len(body), 4) + body + b"blob")
            for _ in range(chance.randrange(3)):
                data[chance.randrange(min(len(data), 32))] = chance.randrange(256)
            # Buffered like the worker's stdin, which allocates whatever size it is asked for.
            stream = io.BufferedReader(io.BytesIO(data[: chance.choice([None, chance.randrange(40)])]))
            try:
                outcomes.add(type(read_frame(stream)))
            except BadFrame:
                outcomes.add(BadFrame)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()
    assert outcomes == {tuple, type(None), BadFrame}
