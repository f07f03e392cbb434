"""The `deny` setting."""

import re

import pytest

from hashline_tools import Config, HashlineError

from ..support.dsh import Dsh, plugin
from ..support.workspace import anchor_of, op, replace, run_command

DENIED = "FS_SANDBOX_DENIED"


@pytest.fixture
def guarded(open_with):
    workspace = open_with("token one\n", deny="secrets, private/, *.{log,bak}", protocol="both")
    for name in ".env", "private/notes.py", "lib/old.bak":
        workspace.write("token = hunter2\n", name)
    return workspace


@pytest.mark.parametrize(
    "deny, name, is_denied",
    [
        ("*.log", "a/b/.x.LOG", True),
        ("private", "a/private/b/c", True),
        ("private/", "privateer", False),
        ("/top.txt", "top.txt", True),
        ("/top.txt", "a/top.txt", False),
        ("./a/*.txt", "a/b.txt", True),
        ("a/*.txt", "a/b/c.txt", False),
        ("a/**/c.txt", "a/b/b/c.txt", True),
        ("**/b/*", "a/b/c/d", True),
        ("*.log,!keep.log", "keep.log", False),
        ("caf\u00e9/", "cafe\u0301/a", True),
        ("{root}/a", "a/b", True),
        ("{parent}", "a", False),
        ("secrets", "a/.env.local", True),
        ("secrets", "id_ed25519", True),
        ("secrets", "secrets/a", True),
        ("secrets", ".env.example", False),
        ("secrets,!.env.test", ".env.test", False),
        ("none", "none", False),
        ("", ".env", False),
        ("[,{a", "b", False),
    ],
)
def test_globs(open_with, tmp_path, deny, name, is_denied):
    workspace = open_with("a\n", name, deny=deny.replace("{root}", str(tmp_path)).replace("{parent}", tmp_path.name))
    assert workspace.read().code == (DENIED if is_denied else None)


@pytest.mark.parametrize(
    "path", [".env", "./lib/../.env", ".ENV", "private", "private/new", "link", "way/notes.py", "a.log"]
)
def test_no_tool_or_op_reaches_a_denied_file(guarded, path):
    (guarded.root / "link").symlink_to(".env")
    (guarded.root / "way").symlink_to("private")
    (guarded.root / "a.log").symlink_to("f.txt")
    line = guarded.anchors()[1]
    assert guarded.read(path).code == guarded.read(str(guarded.root / path)).code == DENIED
    assert guarded.grep("token", path=path).code == guarded.session.call("hashline_read", {"path": path}).code == DENIED
    guarded.refuses(DENIED, op("append", lines="x"), file_path=path, dry_run=True)
    guarded.refuses(DENIED, op("undo"), file_path=path)
    guarded.refuses(DENIED, replace(line, "x"), op("append", lines="x", file_path=path))
    if path != "link":  # these ops take a symlink for itself
        guarded.refuses(DENIED, op("copy", line, to_file=path))
        guarded.refuses(DENIED, op("rename_file", to_file=path))
        for edit in op("create_file", lines="x"), op("delete_file"), op("rename_file", to_file="free.txt"):
            guarded.refuses(DENIED, edit, file_path=path)


def test_searches_and_hints_tell_nothing_of_them(guarded):
    guarded.write("private\n", ".gitignore")
    (guarded.root / "link.py").symlink_to("private/notes.py")
    for search in {}, {"glob": "**/*.py,*.txt"}, {"structural": True}:
        assert guarded.grep("hunter2", **search).text == "No matches found for hunter2."
    for glob in "**/*.py", ".env,*.bak":
        assert guarded.grep("hunter2", glob=glob).text == guarded.grep("hunter2", glob=".absent").text
    found = guarded.grep("token").text
    assert found.endswith("1 match in 1 file.")
    guarded.applies(op("replace_hits", id=re.search(r"id: (\w+)", found)[1], new_text="word"))
    assert guarded.data("lib/old.bak") == b"token = hunter2\n"
    assert "old.bak" not in guarded.read("lib/old.bk").text + guarded.read("lib").text
    assert "Did you mean" not in guarded.read("privat/notes.py").text


def test_a_denied_symlink_covers_what_it_leads_to(open_with):
    workspace = open_with("a\n", "data/f.txt", deny="/private/*")
    (workspace.root / "private").symlink_to("data")
    assert workspace.read().code == DENIED


def test_undo_and_replace_hits_keep_to_a_later_setting(tmp_path):
    for name in "a.txt", "b.log":
        (tmp_path / name).write_text("one\n")
    search = re.search(r"id: (\w+)", run_command(tmp_path, "grep", "one")[1])[1]
    replacing = ["edit", ".", "replace_hits", search, "--new-text", "two"]
    assert DENIED in run_command(tmp_path, *replacing, "--deny", "*.log")[1]
    assert run_command(tmp_path, *replacing)[0] == 0
    assert DENIED in run_command(tmp_path, "edit", "a.txt", "undo", "--deny", "*.log")[1]
    assert {path.read_text() for path in tmp_path.iterdir()} == {"two\n"}


def test_it_holds_in_dsh(guarded):
    (guarded.root / "link").symlink_to(".env")
    with Dsh(guarded.root, [plugin(deny="secrets,private/,*.bak", grep=True)]) as dsh:
        for path in ".env", "link", "private/notes.py":
            assert dsh.call("read", file_path=path).code == DENIED
            assert dsh.call("edit", file_path=path, edits=[op("append", lines=["x"])]).code == DENIED
        assert dsh.call("grep", pattern="token").text.endswith("1 match in 1 file.")
        line = anchor_of(dsh.call("read", file_path="f.txt").text, "token one")
        assert not dsh.call("edit", file_path="f.txt", edits=[replace(line, "two")]).is_error


@pytest.mark.parametrize("value", [["a"], "a\nb", 1])
def test_a_bad_value_is_named(value):
    with pytest.raises(HashlineError, match="deny must be globs"):
        Config(deny=value)
