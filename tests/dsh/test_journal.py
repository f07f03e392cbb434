"""Calls on several files in DSH, when dsh or the worker is stopped halfway; and an upgrade in place."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import suppress
from pathlib import Path

import pytest

import hashline_tools

from ..support.dsh import TIMEOUT, Dsh, plugin
from ..support.workspace import run_command
from .helpers import EDIT, EDITED, GUESSED, NOTES, READ, ControlledDsh, exits, linux_only, ours, replace

FIRST_RELEASE = "c6bb762"


@pytest.fixture
def three(notes):
    files = [notes, notes.with_name("other.txt"), notes.with_name("third.txt")]
    for path in files:
        path.write_text(NOTES)
    return files


def edit_all(dsh, files):
    dsh.batch([("read", {"file_path": path.name}) for path in files])
    edits = [replace("2#YB", "BETA", file_path=path.name) for path in files]
    return lambda: dsh.batch([("edit", {"file_path": "notes.txt", "edits": edits})])


@linux_only
def test_the_next_call_completes_it_but_only_where_the_sandbox_allows(dsh, three):
    with dsh.held("write", three[1], edit_all(dsh, three)):
        dsh.kill_worker()
    assert [path.read_text() for path in three] == [EDITED, EDITED, NOTES]
    dsh.set_mode("read-only")
    assert "cannot be finished from here" in dsh.batch([READ])[0].text and three[2].read_text() == NOTES
    dsh.set_mode("workspace-write")
    assert "has now been completed" in dsh.batch([READ])[0].text
    assert {path.read_text() for path in three[0].parent.iterdir()} == {EDITED}


@linux_only
def test_sigterm_to_dsh_waits_until_the_call_is_whole(tmp_path, three):
    with ControlledDsh(tmp_path, [plugin()]) as dsh:
        call, (worker,) = edit_all(dsh, three), dsh.workers()
        with exits(worker), suppress(Exception), dsh.held("write", three[1], call):
            dsh.controls("releaseIn", 500)  # the controls stop with dsh
            dsh.process.terminate()
            dsh.process.wait(TIMEOUT)
    assert {path.read_text() for path in tmp_path.iterdir()} == {EDITED}


def test_dshs_own_gate_decides_on_an_insert_into_an_unread_file(dsh, notes):
    append = [{"op": "append", "lines": ["more"]}]
    assert dsh.call("edit", file_path="notes.txt", edits=append).code == "FS_NOT_OBSERVED"
    dsh.call("write", file_path="made.txt", content="new\n")
    assert not dsh.call("edit", file_path="made.txt", edits=append).is_error
    assert (notes.read_text(), notes.with_name("made.txt").read_text()) == (NOTES, "new\nmore\n")


def test_replace_hits_and_the_stock_call_work(dsh, three):
    search = dsh.call("grep", pattern="bet(a)").text.rpartition("Search id: ")[2].partition(".")[0]
    dsh.call("edit", file_path="notes.txt", edits=[{"op": "replace_hits", "id": search, "new_text": "BET$1"}])
    dsh.call("edit", file_path="notes.txt", old_string="BETa", new_string="BETA")
    assert [path.read_text() for path in three[:2]] == [EDITED, NOTES.replace("beta", "BETa")]


def test_the_first_releases_patch_file_and_state_work_after_an_upgrade_in_place(tmp_path, scratch, home, notes):
    archive = subprocess.run(
        ["git", "archive", f"{FIRST_RELEASE}:src"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(scratch, filter="data")
    for words in ["dsh", "install", "--grep"], ["read", "notes.txt"]:
        command = [sys.executable, "-m", "hashline_tools", *words]
        subprocess.run(
            command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": scratch}, check=True, capture_output=True
        )
    state, patch = Path(os.environ["HASHLINE_STATE_DIR"]), (home / "cordis.patch.yml").read_text()
    assert str(scratch) in patch and [path.read_text() for path in state.rglob("*.contents")] == [NOTES]

    shutil.rmtree(scratch / "hashline_tools")
    shutil.copytree(Path(hashline_tools.__file__).parent, scratch / "hashline_tools")
    assert run_command(tmp_path, "edit", "notes.txt", "delete", "8#KR")[1].startswith("[FS_NOT_OBSERVED]")
    assert not [*state.rglob("*.contents")]
    assert "will load" in run_command(tmp_path, "doctor")[1]
    with Dsh(tmp_path, home=home, env={"HASHLINE_STATE_DIR": str(state)}) as dsh:
        assert ours(dsh.request()) == {"read", "edit", "grep"}
        assert [result.code for result in dsh.batch([GUESSED, READ, EDIT])] == ["FS_NOT_OBSERVED", None, None]
    assert notes.read_text() == EDITED and (home / "cordis.patch.yml").read_text() == patch
