"""What DSH's own filesystem cannot do: legacy encodings, and creating, renaming and deleting files."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..support.dsh import Dsh
from ..support.workspace import run_command
from .helpers import EDITED, NOTES, READ, anchors, edit, linux_only, offered_id, replace, snapshot

CHINESE = "第一行：这是一个用来测试编码的文件\r\n第二行：我们在这里查找中文内容\r\nplain\r\n"
JAPANESE = "これは文字コードを試すためのファイルです\r\n第二行：ここで日本語の内容を探します\r\nplain\r\n"
UNDO = {"op": "undo"}


@pytest.mark.parametrize(("text", "encoding"), [(CHINESE, "gbk"), (JAPANESE, "cp932"), (CHINESE, "utf-16")])
def test_a_legacy_file_is_searched_edited_and_restored(dsh, notes, text, encoding):
    notes.write_bytes(text.encode(encoding))
    notes.chmod(0o640)
    page, found = dsh.batch([READ, ("grep", {"pattern": "第二行"})])
    [(line, anchor)] = anchors(found.text).items()
    assert line.startswith("第二行") and anchors(page.text)[line] == anchor
    [result] = dsh.batch([edit("notes.txt", replace(anchor, "日本中文"))])
    if encoding != "utf-16":
        assert "only a guess" in result.text
        result = dsh.call("edit", edits=[{"op": "confirm", "id": offered_id(result.text)}])
    assert "日本中文" in result.meta["diffs"][0]["newText"]
    assert notes.read_bytes() == text.replace(line, "日本中文").encode(encoding)
    *_, overwrite = dsh.batch([edit("notes.txt", UNDO), READ, ("write", {"file_path": "notes.txt", "content": text})])
    assert "would make it UTF-8. Use edit." in overwrite.text
    assert notes.read_bytes() == text.encode(encoding) and notes.stat().st_mode & 0o777 == 0o640


def test_files_are_created_renamed_and_deleted_in_one_call_and_put_back(dsh, tmp_path, notes):
    (tmp_path / "gone.txt").write_text("gone\n")
    before = snapshot(tmp_path)
    call = edit(
        "notes.txt",
        replace("2#YB", "BETA"),
        {"op": "rename_file", "to_file": "docs/moved.txt"},
        {"op": "create_file", "file_path": "a/b/new.txt", "lines": ["new"]},
        {"op": "delete_file", "file_path": "gone.txt"},
    )
    *_, result = dsh.batch([READ, ("read", {"file_path": "gone.txt"}), call])
    files = {name: data for name, data in snapshot(tmp_path).items() if data}
    assert files == {"docs/moved.txt": EDITED.encode(), "a/b/new.txt": b"new\n"}
    assert (tmp_path / "a/b/new.txt").stat().st_mode == (tmp_path / "docs/moved.txt").stat().st_mode
    assert [diff["path"] for diff in result.meta["diffs"]] == ["notes.txt → docs/moved.txt", "a/b/new.txt", "gone.txt"]
    dsh.batch([edit("a/b/new.txt", UNDO)])
    assert snapshot(tmp_path) == before


def test_stock_write_knows_what_the_file_ops_did(dsh, tmp_path, notes):
    made = {"op": "create_file", "file_path": "made.txt", "lines": ["new"]}
    dsh.batch([READ, edit("notes.txt", {"op": "rename_file", "to_file": "moved.txt"}, made)])
    writes = [("write", {"file_path": name, "content": "x"}) for name in ("notes.txt", "moved.txt", "made.txt")]
    assert [result.code for result in dsh.batch(writes)] == [None] * 3


def test_a_link_is_renamed_and_deleted_but_not_what_it_points_to(dsh, tmp_path, outside):
    (tmp_path / "link").symlink_to(outside)
    dsh.batch([edit("link", {"op": "rename_file", "to_file": "other"}), edit("other", {"op": "delete_file"})])
    assert not os.listdir(tmp_path) and outside.read_text() == NOTES
    dsh.batch([edit("other", UNDO), edit("other", UNDO)])
    assert os.listdir(tmp_path) == ["link"] and (tmp_path / "link").readlink() == outside


def test_a_link_that_lies_outside_the_workspace_stays(dsh, notes, outside):
    (link := outside.with_name("link")).symlink_to(notes)
    assert dsh.batch([edit(link, {"op": "delete_file"})])[0].code == "FS_SANDBOX_DENIED" and link.is_symlink()


def test_hits_that_were_not_listed_are_replaced_too(dsh, tmp_path):
    for number in range(60):
        (tmp_path / f"{number}.txt").write_text("old\n")
    found = dsh.call("grep", pattern="old")
    refusal = dsh.call("edit", edits=[{"op": "replace_hits", "id": offered_id(found.text), "new_text": "new"}])
    dsh.call("edit", edits=[{"op": "confirm", "id": offered_id(refusal.text)}])
    assert set(snapshot(tmp_path).values()) == {b"new\n"}


def test_a_remote_backend_gets_a_clear_refusal(remote, tmp_path, notes):
    (tmp_path / "wide.txt").write_bytes(CHINESE.encode("utf-16"))
    before = snapshot(tmp_path)
    remote.batch([READ, ("read", {"file_path": "wide.txt"})])
    calls = [
        edit("new.txt", {"op": "create_file", "lines": []}),
        edit("notes.txt", {"op": "rename_file", "to_file": "moved.txt"}),
        edit("notes.txt", {"op": "delete_file"}),
        edit("notes.txt", {"op": "move", "pos": "2#YB", "to_file": "new.txt"}),
        edit("wide.txt", {"op": "append", "lines": ["more"]}),
    ]
    assert [result.text for result in remote.batch(calls) if "remote" not in result.text.rpartition("]")[2]] == []
    assert snapshot(tmp_path) == before


@linux_only
def test_a_kill_among_file_ops_is_made_whole_by_the_next_call(dsh, tmp_path, notes):
    names = [f"{number:03}.txt" for number in range(300)]
    call = edit("notes.txt", *({"op": "create_file", "file_path": name, "lines": ["new"]} for name in names))
    [worker] = dsh.workers()
    with ThreadPoolExecutor(1) as pool:
        results = pool.submit(dsh.batch, [call])
        while not (tmp_path / names[0]).exists():
            assert not results.done() or (tmp_path / names[0]).exists()
        os.kill(worker, signal.SIGKILL)
    assert ":new" in dsh.call("read", file_path=names[-1]).text
    assert sorted(os.listdir(tmp_path)) == [*names, "notes.txt"]


def test_one_workspace_has_its_own_encoding(tmp_path, home):
    legacy, modern = tmp_path / "legacy", tmp_path / "modern"
    for directory in legacy / "src", modern:
        directory.mkdir(parents=True)
    assert "no directory" in run_command(tmp_path, "dsh", "install", "--encoding-in", "gbk", "legacy")[2]
    assert "such as gbk" in run_command(tmp_path, "dsh", "install", "--encoding-in", "legacy", "klingon")[2]
    assert run_command(tmp_path, "dsh", "install", "--encoding-in", "legacy", "gbk")[0] == 0
    assert "will load" in run_command(tmp_path, "doctor")[1]
    with Dsh(tmp_path, home=home) as dsh:
        for directory, encoding in (legacy / "src", "gbk"), (modern, "utf-8"):
            dsh.session.set_working_directory(str(directory))
            dsh.batch([edit("new.c", {"op": "create_file", "lines": ["// 中文"]})])
            assert (directory / "new.c").read_bytes() == "// 中文\n".encode(encoding)
