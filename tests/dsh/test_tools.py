"""The tools at work in a real dsh."""

import base64
import json
import os
import re

import pytest

from .helpers import EDIT, EDITED, GUESSED, NOTES, READ, anchors, replace, revision_edit

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def overwrite(dsh):
    return dsh.call("write", file_path="notes.txt", content="new\n")


def test_four_ops_on_one_snapshot_then_an_edit_with_no_read(dsh, notes):
    assert dsh.batch([READ])[0].text == (
        "<path>notes.txt</path>\n<type>file</type>\n<content>\n"
        "1#PK:alpha\n2#YB:beta\n3#VZ:gamma\n4#WX:delta\n5#XJ:epsilon\n6#BK:zeta\n7#XP:eta\n8#KR:theta\n"
        "\n(End of file - total 8 lines)\n</content>"
    )
    edits = [
        replace("2#YB"),
        {"op": "append", "pos": "3#VZ", "lines": ["BETA-NEW"]},
        replace("4#WX", "DELTA"),
        replace("5#XJ", "EPSILON-ZETA", end="6#BK"),
    ]
    done = dsh.call("edit", file_path="notes.txt", edits=edits)
    assert done.text.startswith(
        "The file notes.txt has been updated: 4 edit(s) applied.\n\n"
        "--- Anchors 1-6 ---\n1#ZP:alpha\n2#XZ:gamma\n3#BY:BETA-NEW\n4#RJ:DELTA\n"
    )
    dsh.call("edit", file_path="notes.txt", edits=[replace("3#BY", "chained")])
    assert notes.read_text() == "alpha\ngamma\nchained\nDELTA\nEPSILON-ZETA\neta\ntheta\n"


def test_refusals_carry_their_name_and_code(dsh, notes):
    def refused(code, call=EDIT):
        before, [result] = notes.read_bytes(), dsh.batch([call])
        assert result.error == {"name": "HashlineError", "code": code}
        assert result.is_error and result.text.startswith(f"Error: [{code}]")
        assert notes.read_bytes() == before

    refused("FS_NOT_OBSERVED", GUESSED)
    dsh.batch([READ])
    notes.write_text(NOTES + "iota\n")
    refused("FS_STALE_VERSION")
    assert not dsh.batch([EDIT])[0].is_error
    refused("HASHLINE_STALE_ANCHOR")
    refused("FS_NOT_FOUND", ("read", {"file_path": "missing.txt"}))
    refused("FS_NOT_FOUND", ("read", {"file_path": "notes.txt/below"}))
    refused("FS_NOT_REGULAR_FILE", ("read", {"file_path": "."}))
    for path in 7, None, "a\0b":
        refused("INVALID_ARGS", ("read", {"file_path": path}))
    refused("INVALID_ARGS", ("edit", {**EDIT[1], "sandbox_permissions": "danger-full-access"}))
    refused("INVALID_ARGS", ("grep", {"pattern": "("}))


def test_a_fifo_is_refused_without_being_opened(dsh, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    results = dsh.batch([("read", {"file_path": "pipe"}), ("grep", {"pattern": "x", "path": "pipe"})])
    assert [result.code for result in results] == ["FS_NOT_REGULAR_FILE"] * 2


def test_two_edits_in_one_message(dsh, notes):
    dsh.batch([READ])
    dsh.batch([EDIT, ("edit", {"file_path": "notes.txt", "edits": [replace("6#BK", "ZETA")]})])
    assert notes.read_text() == EDITED.replace("zeta", "ZETA")


@pytest.mark.parametrize("backend", ["dsh", "remote"])
@pytest.mark.parametrize("data", [b"\xef\xbb\xbfone\r\ntwo\r\nthree\r\n", b"one\ntwo\r\nthree\nno end"])
def test_every_other_byte_stays(request, backend, notes, data):
    dsh = request.getfixturevalue(backend)
    notes.write_bytes(data)
    notes.chmod(0o750)
    rows = anchors(dsh.batch([READ])[0].text)
    dsh.call("edit", file_path="notes.txt", edits=[replace(rows["one"], "一"), replace(rows["two"], "2")])
    assert notes.read_bytes() == data.replace(b"one", "一".encode()).replace(b"two", b"2")
    assert notes.stat().st_mode & 0o777 == 0o750


def test_a_symlink_survives_and_shares_its_targets_anchors(dsh, notes):
    notes.with_name("link.txt").symlink_to(notes)
    dsh.batch([READ, ("edit", {**EDIT[1], "file_path": "link.txt"})])
    assert notes.read_text() == EDITED and notes.with_name("link.txt").is_symlink()


def test_a_move_between_files_and_its_undo(dsh, notes):
    other = notes.with_name("other.txt")
    other.write_text("first\n")
    move = {"file_path": "notes.txt", "edits": [{"op": "move", "pos": "2#YB", "to_file": "other.txt"}]}
    dsh.batch([READ, ("read", {"file_path": "other.txt"}), ("edit", move)])
    assert (notes.read_text(), other.read_text()) == (NOTES.replace("beta\n", ""), "first\nbeta\n")
    dsh.call("edit", file_path="notes.txt", edits=[{"op": "undo"}])
    assert (notes.read_text(), other.read_text()) == (NOTES, "first\n")


def test_a_change_just_before_the_write_is_not_lost(dsh, notes):
    dsh.batch([READ])
    with dsh.held("write", notes, lambda: dsh.batch([EDIT])) as edit:
        notes.write_text(NOTES + "iota\n")
    assert edit.result()[0].code == "FS_STALE_VERSION"
    assert notes.read_text() == NOTES + "iota\n"


def test_a_touch_just_before_the_write_is_no_change(dsh, notes):
    dsh.batch([READ])
    with dsh.held("write", notes, lambda: dsh.batch([EDIT])):
        os.utime(notes, (1, 1))
    assert notes.read_text() == EDITED


@pytest.mark.parametrize("backend", ["dsh", "remote"])
@pytest.mark.parametrize("count", [30_000, 240_000], ids=["over 1 MiB", "streamed"])
def test_large_files(request, backend, notes, count):
    dsh = request.getfixturevalue(backend)
    text = "".join(f"line {number:07} of a file that is fairly large é\n" for number in range(1, count + 1))
    notes.write_text(text, encoding="utf-8")
    page = dsh.call("read", file_path="notes.txt", offset=count - 5, limit=1)
    [(line, anchor)] = anchors(page.text).items()
    assert line.startswith(f"line {count - 5:07}") and page.meta["totalLines"] == count
    assert not dsh.call("edit", file_path="notes.txt", edits=[replace(anchor, "short")]).is_error
    assert notes.read_bytes() == text.replace(line, "short").encode()


@pytest.mark.parametrize("backend", ["dsh", "remote"])
def test_grep_then_edit_with_no_read(request, backend, notes):
    dsh = request.getfixturevalue(backend)
    found = dsh.call("grep", pattern="^beta").text
    assert re.fullmatch(r"notes.txt:\n2#YB:beta\n\nSearch id: s\w+\.\n1 match in 1 file\.", found)
    dsh.batch([EDIT])
    assert notes.read_text() == EDITED


def test_grep_limit_glob_and_ignore_files(dsh, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / ".gitignore").write_text("ignored.py\n")
    for name in "a.txt", "b.py", "ignored.py", "sub/中 文.py":
        (tmp_path / name).write_text("hit\n" * (20_000 if name == "a.txt" else 1))
    limited, globbed, inside, nothing = dsh.batch(
        [
            ("grep", {"pattern": "hit", "limit": 3}),
            ("grep", {"pattern": "hit", "glob": "*.py"}),
            ("grep", {"pattern": "hit", "path": "sub"}),
            ("grep", {"pattern": "miss"}),
        ]
    )
    assert (
        limited.text.startswith("a.txt:")
        and "Over 10,000 matches" in limited.text
        and len(limited.meta["files"][0]["matches"]) == 3
    )
    assert limited.meta["truncated"]
    assert [file["path"] for file in globbed.meta["files"]] == ["b.py", "sub/中 文.py"]
    assert [file["path"] for file in inside.meta["files"]] == ["sub/中 文.py"]
    assert nothing.text == "No matches found for miss."


def test_cards(dsh, tmp_path):
    (tmp_path / "a.py").write_text("x = 1\ny = 2\n")
    page, found = dsh.batch([("read", {"file_path": "a.py", "offset": 2}), ("grep", {"pattern": "y"})])
    lines = [{"number": 2, "text": "y = 2"}]
    assert page.meta == {"path": str(tmp_path / "a.py"), "offset": 2, "totalLines": 2, "lines": lines, "lang": "py"}
    files = [{"path": "a.py", "matches": [{"lineNumber": 2, "line": "y = 2"}]}]
    assert found.meta == {"shape": "matches", "files": files, "truncated": False, "total": 1}
    edit = dsh.call("edit", file_path="a.py", edits=[replace(anchors(page.text)["y = 2"], "y = 3")])
    diffs = [{"path": "a.py", "file": str(tmp_path / "a.py"), "oldText": "x = 1\ny = 2", "newText": "x = 1\ny = 3"}]
    assert edit.meta == {"path": str(tmp_path / "a.py"), "diffs": diffs}


def test_code_mode_gets_anchors_in_the_values(dsh, notes):
    dsh.set_mode("danger-full-access")  # so that run_code needs no sandbox backend on this machine
    dsh.controls("codeMode", dsh.session.id)
    code = """
        const page = await tools.read({file_path: 'notes.txt'})
        const change = (pos, line) => tools.edit({file_path: 'notes.txt', edits: [{op: 'replace', pos, lines: [line]}]})
        const first = await change(page.lines[1].anchor, 'draft')
        await change(first.files[0].lines.find(line => line.text === 'draft').anchor, 'BETA')
        const found = await tools.grep({pattern: 'theta'})
        await change(found.files[0].matches[0].anchor, 'THETA')
    """
    result = dsh.call("run_code", code=code, description="Edit by anchor")
    assert not result.is_error, result.text
    assert notes.read_text() == EDITED.replace("theta", "THETA")
    assert list(dsh.model.requests[-1].tools) == ["run_code"]


def test_a_change_of_working_directory(dsh, notes):
    inner = notes.parent / "sub" / "notes.txt"
    inner.parent.mkdir()
    inner.write_text(NOTES)
    dsh.batch([READ])
    assert not dsh.call("working_directory", cd="sub").is_error
    assert dsh.batch([GUESSED])[0].code == "FS_NOT_OBSERVED"
    assert [file["path"] for file in dsh.call("grep", pattern="beta").meta["files"]] == ["notes.txt"]
    assert dsh.call("hashline_read", path="../notes.txt").code == "FS_SANDBOX_DENIED"
    dsh.batch([EDIT])
    assert (inner.read_text(), notes.read_text()) == (EDITED, NOTES)
    dsh.call("edit", **{**EDIT[1], "file_path": "../notes.txt"})
    assert notes.read_text() == EDITED


def test_the_other_stock_tools_still_work(dsh, tmp_path):
    dsh.set_mode("danger-full-access")  # so that bash needs no sandbox backend on this machine
    (tmp_path / "pixel.png").write_bytes(base64.b64decode(PIXEL))
    _, listed, shell = dsh.batch(
        [
            ("write", {"file_path": "made.txt", "content": "by write\n"}),
            ("glob", {"pattern": "*.txt"}),
            ("bash", {"command": "cat made.txt", "description": "Print it"}),
        ]
    )
    assert "made.txt" in listed.text and "by write" in shell.text
    # Not through the model, which has no endpoint for uploads.
    image = dsh.controls("execute", dsh.session.id, "read_image", {"file_path": "pixel.png"})
    assert image["value"]["image"]["width"] == 1


@pytest.mark.parametrize("look", [READ, ("hashline_read", {"path": "notes.txt"})])
def test_a_read_unlocks_stock_write(dsh, notes, look):
    assert overwrite(dsh).code == "FS_NOT_OBSERVED"
    dsh.batch([look])
    assert not overwrite(dsh).is_error


def test_neither_a_grep_hit_nor_an_edit_of_it_unlocks_stock_write(dsh, notes):
    dsh.call("grep", pattern="beta")
    assert overwrite(dsh).code == "FS_NOT_OBSERVED"
    assert not dsh.batch([EDIT])[0].is_error
    assert overwrite(dsh).code == "FS_NOT_OBSERVED"
    dsh.call("edit", file_path="notes.txt", edits=[{"op": "rename_file", "to_file": "moved.txt"}])
    assert dsh.call("write", file_path="moved.txt", content="new\n").code == "FS_NOT_OBSERVED"
    assert notes.with_name("moved.txt").read_text() == EDITED


def test_our_edits_keep_stock_write_unlocked(dsh, notes):
    dsh.batch([READ, EDIT])
    assert notes.read_text() == EDITED and not overwrite(dsh).is_error
    notes.write_text(NOTES)
    dsh.call("hashline_edit", **revision_edit(json.loads(dsh.call("hashline_read", path="notes.txt").text)))
    assert notes.read_text() == EDITED and not overwrite(dsh).is_error


def test_an_unshown_outside_change_keeps_stock_write_locked(dsh, notes):
    dsh.batch([READ])
    notes.write_text(NOTES.replace("theta", "theirs"))
    dsh.call("grep", pattern="beta")
    assert overwrite(dsh).code == "FS_STALE_VERSION"
    assert not dsh.batch([EDIT])[0].is_error
    assert overwrite(dsh).code == "FS_STALE_VERSION"
    dsh.call("grep", pattern="theirs", context=2)
    assert overwrite(dsh).code == "FS_STALE_VERSION"
    dsh.batch([READ])
    assert not overwrite(dsh).is_error


def test_a_read_of_a_deleted_file_lets_stock_write_create_it(dsh, notes):
    dsh.batch([READ])
    notes.unlink()
    dsh.batch([READ])
    assert not overwrite(dsh).is_error


def test_an_edit_can_follow_the_sessions_own_write(dsh, notes):
    dsh.batch([READ, ("write", {"file_path": "notes.txt", "content": NOTES.replace("delta", "newer")})])
    over_it = dsh.call("edit", file_path="notes.txt", edits=[replace("1#PK", "all", end="8#KR")])
    assert "would discard what your newer edit did" in over_it.text and ":newer" in over_it.text
    assert not dsh.batch([EDIT])[0].is_error
    assert notes.read_text() == EDITED.replace("delta", "newer") and not overwrite(dsh).is_error


def test_a_change_after_the_sessions_own_write_is_still_an_outside_one(dsh, notes):
    dsh.batch([READ, ("write", {"file_path": "notes.txt", "content": NOTES + "iota\n"})])
    notes.write_text(NOTES + "theirs\n")
    assert dsh.batch([EDIT])[0].code == "FS_STALE_VERSION"


def test_an_edit_of_a_hit_does_not_unlock_a_write_over_an_unseen_change(dsh, notes):
    dsh.call("write", file_path="made.txt", content=NOTES)
    notes.with_name("made.txt").write_text(NOTES + "theirs\n")
    dsh.batch([("grep", {"pattern": "beta"}), ("edit", {**EDIT[1], "file_path": "made.txt"})])
    assert dsh.call("write", file_path="made.txt", content="").code == "FS_STALE_VERSION"


def test_another_sessions_write_is_an_outside_change(dsh, notes):
    dsh.batch([READ])
    dsh.batch([READ, ("write", {"file_path": "notes.txt", "content": NOTES + "iota\n"})], dsh.other_session())
    assert dsh.batch([EDIT])[0].code == "FS_STALE_VERSION"


def test_nested_instructions_load_on_our_read(dsh, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "AGENTS.md").write_text("Always hum while editing.\n")
    (tmp_path / "sub" / "a.txt").write_text("a\n")
    assert "Always hum" not in json.dumps(dsh.request().body)
    dsh.call("read", file_path="sub/a.txt")
    assert "Always hum" in json.dumps(dsh.request().body)
