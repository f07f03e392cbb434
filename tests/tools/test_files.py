"""Creating, renaming and deleting files, and the encodings that files are given."""

import os
import stat

import pytest

from hashline_tools import Config, HashlineError
from hashline_tools.workspace import memory

from ..support.systems import WINDOWS
from ..support.workspace import anchor_of, confirm, numbered, op, replace

ARGS, PATCH = "INVALID_ARGS", "HASHLINE_INVALID_PATCH"
CHINESE = "// 用户管理模块，负责登录和权限检查\nint a;\n"


def has_mode(path, mode):
    """Windows has no modes. What it has instead is in test_windows.py."""
    return WINDOWS or stat.S_IMODE(path.lstat().st_mode) == mode


def test_a_new_file_takes_the_umask_and_undo_takes_its_directories(open_with):
    file, old = open_with("a\n"), os.umask(0o027)
    try:
        text = file.applies(op("create_file", lines=["x", "y"]), file_path="d/e/n.txt")
    finally:
        os.umask(old)
    assert has_mode(file.root / "d/e/n.txt", 0o640) and has_mode(file.root / "d", 0o750)
    file.applies(replace(anchor_of(text, "y"), "Y"), file_path="d/e/n.txt")
    assert file.data("d/e/n.txt") == b"x\nY\n"
    file.applies(op("undo"), file_path="d/e/n.txt")
    file.applies(op("undo"), file_path="d/e/n.txt")
    assert os.listdir(file.root) == ["f.txt"]


@pytest.mark.parametrize("name", ["f.txt", "dangling", "folder"])
def test_nothing_is_created_or_renamed_over_what_exists(open_with, name):
    file = open_with("a\n")
    if name == "dangling":
        (file.root / name).symlink_to("nowhere")
    (file.root / "folder").mkdir()
    assert "already exists" in file.refuses(ARGS, op("create_file", lines=[], file_path=name))
    assert "already exists" in file.refuses(ARGS, op("rename_file", to_file=name))
    file.refuses(ARGS, op("create_file", lines=[], file_path="n"), op("rename_file", to_file="n"))
    file.refuses("FS_NOT_REGULAR_FILE", op("create_file", lines=[], file_path="f.txt/below"))
    file.refuses("FS_SANDBOX_DENIED", op("rename_file", to_file=".git/config"))


def test_a_rename_takes_the_calls_edits_and_the_mode_along(open_with):
    file = open_with("a\r\nb\r\n")
    (file.root / "f.txt").chmod(0o750)
    at = file.anchors()
    text = file.applies(replace(at[1], "A"), op("rename_file", to_file="d/g.txt"))
    assert text.startswith("The file f.txt has been renamed to d/g.txt: 1 edit(s) applied.")
    assert file.data("d/g.txt") == b"A\r\nb\r\n" and has_mode(file.root / "d/g.txt", 0o750)
    assert "already applied" in file.edit(replace(at[1], "A"), op("rename_file", to_file="d/g.txt")).text
    file.applies(op("undo"))
    assert (file.data(), os.listdir(file.root)) == (b"a\r\nb\r\n", ["f.txt"])
    file.applies(replace(at[1], "again"))


def test_a_deletion_needs_a_read_of_the_file_as_it_is(open_with):
    file = open_with("a\n")
    (file.root / "f.txt").chmod(0o751)
    file.grep("a")
    assert "confirm" not in file.refuses("FS_NOT_OBSERVED", op("delete_file"))
    file.read()
    file.write("theirs\n")
    for code in "FS_STALE_VERSION", "FS_STALE_VERSION":
        assert "confirm" not in file.refuses(code, op("delete_file"))
    file.read()
    file.applies(op("append", lines="ours"))
    file.refuses(PATCH, op("delete_file"), op("prepend", lines="x"))
    assert file.applies(op("delete_file")) == "The file f.txt has been deleted."
    assert "restored" in file.applies(op("undo"))
    assert file.data() == b"theirs\nours\n" and has_mode(file.root / "f.txt", 0o751)


def test_a_symlink_is_renamed_and_deleted_itself(open_with):
    file = open_with("a\n")
    (file.root / "link").symlink_to("f.txt")
    file.applies(op("rename_file", to_file="other"), file_path="link")
    file.applies(op("delete_file"), file_path="other")
    assert os.listdir(file.root) == ["f.txt"]
    for _ in range(2):
        file.applies(op("undo"), file_path="other")
    assert os.readlink(file.root / "link") == "f.txt" and file.data() == b"a\n"


def test_a_binary_file_is_renamed_freely_and_deleted_on_confirm(open_with):
    file = open_with(b"\0\1\2")
    file.applies(op("rename_file", to_file="g.bin"))
    file.applies(confirm(file.refuses("FS_NOT_OBSERVED", op("delete_file"), file_path="g.bin")))
    assert os.listdir(file.root) == []
    file.applies(op("undo"), file_path="g.bin")
    assert file.data("g.bin") == b"\0\1\2"


def test_a_deletion_that_undo_cannot_keep_needs_confirm(open_with, monkeypatch):
    monkeypatch.setattr(memory, "RECORD_BYTES", 2000)
    file = open_with(numbered(500))
    file.read(limit=1)
    file.applies(confirm(file.refuses("FS_TOO_LARGE", op("delete_file"))))
    assert os.listdir(file.root) == []


def test_undo_never_overwrites_a_file_that_has_come_since(open_with):
    file = open_with("a\n")
    file.applies(op("rename_file", to_file="g.txt"))
    file.write("theirs\n")
    file.refuses("FS_STALE_VERSION", op("undo"), file_path="g.txt")


@pytest.mark.parametrize("heading", ["prepend", "create_file"])
def test_lines_moved_to_a_new_file_follow_its_heading_and_keep_their_endings(open_with, heading):
    file = open_with("a\r\nb\r\n")
    text = file.applies(op("move", file.anchors()[2], to_file="n.txt"), op(heading, file_path="n.txt", lines="top"))
    assert "The file n.txt has been created." in text
    assert file.data("n.txt") == (b"top\r\nb\r\n" if heading == "prepend" else b"top\nb\n")


def test_a_new_destination_with_a_near_name_needs_confirm(open_with):
    file = open_with("a\nb\n")
    file.write("", "helpers.txt")
    refusal = file.refuses("FS_NOT_FOUND", op("move", file.anchors()[2], to_file="helper.txt"))
    assert "helpers.txt" in refusal
    file.applies(confirm(refusal))
    assert file.data("helper.txt") == b"b\n"


def test_a_files_lines_can_be_moved_out_as_it_is_deleted(open_with):
    file = open_with("a\nb\n")
    file.applies(op("move", file.anchors()[2], to_file="rest.txt"), op("delete_file"))
    assert (os.listdir(file.root), file.data("rest.txt")) == (["rest.txt"], b"b\n")


@pytest.mark.parametrize(
    ("name", "first", "encoding"),
    [
        ("a.c", "//", "gbk"),
        ("a.py", "#", "utf-8"),
        ("a.py", "# -*- coding: cp932 -*-", "cp932"),
        ("a.c", "// coding: cp932", "gbk"),
        ("a.txt", '<?xml version="1.0"?>', "utf-8"),
        ("a.xml", "<?xml version='1.0' encoding='big5'?>", "big5"),
    ],
)
@pytest.mark.parametrize("is_new", [False, True])
def test_the_encoding_of_an_ascii_or_new_file(open_with, name, first, encoding, is_new):
    file = open_with(f"{first}\n", "other" if is_new else name, encoding="gbk")
    edit = op("create_file", lines=[first, "中文"]) if is_new else op("append", lines="中文")
    file.applies(edit, file_path=name)
    file.applies(op("append", lines="文"), file_path=name)
    assert file.data(name) == f"{first}\n中文\n文\n".encode(encoding)


def test_valid_utf_8_outranks_the_setting_and_a_declaration_and_stays(open_with):
    file = open_with('<?xml version="1.0" encoding="GBK"?>\n<a>中</a>\n', "a.txt", encoding="gbk")
    file.stored()
    file.applies(replace(file.anchors()[2], "<a/>"))
    file.applies(op("append", lines="文"))
    assert file.data().decode().endswith("<a/>\n文\n")


def test_a_confirmed_guess_holds_for_other_files_and_a_refused_read_keeps_it(open_with):
    file = open_with(CHINESE.encode("gbk"), "a.c")
    file.write(CHINESE.replace("a", "b").encode("gbk"), "b.c")
    assert "shown as gbk, a guess" in file.read().text
    refusal = file.refuses("FS_NOT_TEXT", op("append", lines="// 完"))
    assert "用户管理" in refusal
    file.applies(confirm(refusal))
    assert file.read(encoding="cp1252", offset=99).is_error
    for name in "a.c", "b.c":
        assert "guess" not in file.read(name).text
        file.applies(op("append", lines="// 好"), file_path=name)
        assert file.data(name).endswith("// 好\n".encode("gbk"))


def test_a_changed_copy_of_the_settings_is_checked_too():
    for changes in {"hash_length": 9}, {"encoding": "utf-16"}, {"encoding": "nope"}:
        with pytest.raises(HashlineError, match=next(iter(changes))):
            Config()._replace(**changes)
    assert Config()._replace(recover=True) == Config(recover=True)


def test_a_name_can_be_made_and_unmade_again_and_again(open_with):
    file = open_with("a\n")
    for _ in range(2):
        file.applies(op("create_file", file_path="t.py", content=""))
        file.applies(op("delete_file", file_path="t.py"))
        file.applies(op("rename_file", to_file="g.txt"))
        file.applies(op("rename_file", file_path="g.txt", to_file="f.txt"))
        file.read()
        file.applies(op("append", lines="b"))
        file.applies({"old_string": "b\n", "new_string": ""})
    assert [path.name for path in file.root.iterdir()] == ["f.txt"] and file.data() == b"a\n"


def test_a_repeat_is_known_though_its_file_is_gone(open_with):
    file = open_with("a\n")
    ops = op("move", file.anchors()[1], to_file="other.txt"), op("delete_file")
    file.applies(*ops)
    assert "already applied" in file.refuses("HASHLINE_STALE_ANCHOR", *ops)


def test_a_deletion_shows_what_changed_outside_and_was_not_read(open_with):
    file = open_with("a\nb\nc\n")
    file.read()
    file.write("a\nb\nc\nHUMAN\n")
    file.read(limit=1)
    refusal = file.refuses("HASHLINE_STALE_ANCHOR", op("delete_file"))
    assert ":HUMAN" in refusal
    file.applies(confirm(refusal))


def test_paths_that_cannot_be_are_refused_with_the_cause(open_with):
    file = open_with("a\n")
    both = [op("create_file", file_path=path, lines=[]) for path in ("n", "n/x")]
    assert "both a file and the directory" in file.refuses("HASHLINE_INVALID_PATCH", *both)
    shim = op("rename_file", to_file="g.txt"), op("create_file", lines=["shim"])
    assert "Send this op in the next" in file.refuses("INVALID_ARGS", *shim)
    file.applies(op("rename_file", to_file="sub/"))
    assert file.data("sub/f.txt") == b"a\n"


@pytest.mark.parametrize(("first", "encoding"), [(1, "latin-1"), (2, "utf-8")])
def test_a_new_python_file_is_in_the_encoding_that_it_declares(open_with, first, encoding):
    file = open_with('# coding: latin-1\ns = "é"\n'.encode("latin-1"), "m.py")
    anchors = file.anchors()
    file.applies(op("copy", anchors[first], end=anchors[2], to_file="util.py"))
    assert file.data("util.py").decode(encoding).endswith('s = "é"\n')


def test_a_renamed_file_takes_new_text_as_its_new_type_asks(open_with):
    file = open_with("1\n", encoding="gbk")
    file.applies(op("rename_file", to_file="f.json"), op("replace", file.anchors()[1], lines=['"中文"']))
    assert file.data("f.json").decode() == '"中文"\n'


def test_a_named_encoding_outlasts_a_change_that_leaves_the_file_ascii(open_with):
    file = open_with("a\n", recover=True)
    anchors = file.anchors(encoding="gbk")
    file.write("a\nb\n")
    file.applies(op("replace", anchors[1], lines=["中文"]))
    assert file.data().decode("gbk") == "中文\nb\n"


@pytest.mark.parametrize(("name", "is_slip"), [("test_dictutil.py", True), ("test_bitutils.py", False)])
def test_a_new_to_file_is_doubted_only_within_one_typo_of_another(open_with, name, is_slip):
    file = open_with("a\nb\n")
    file.write("", "tests/test_dictutils.py")
    result = file.edit({"op": "copy", "pos": file.anchors()[1], "to_file": f"tests/{name}"})
    assert ("Did you mean" in result.text, result.is_error) == (is_slip, is_slip)


XML = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<a>\n</a>\n'


def test_new_text_does_not_go_in_the_encoding_that_its_call_stops_declaring(open_with):
    file = open_with(XML, "a.xml")
    declare, add = {"old_string": "ISO-8859-1", "new_string": "UTF-8"}, op("append", file.anchors()[2], lines="é")
    assert "in a call of its own" in file.refuses("FS_NOT_TEXT", declare, add)
    for edit in declare, add:
        file.applies(edit)
    assert file.data() == XML.replace("ISO-8859-1", "UTF-8").replace("<a>", "<a>\né").encode()


@pytest.mark.parametrize(
    ("encoding", "new", "applies"),
    [
        ("latin-1", [], False),
        ("latin-1", ["# coding: utf-8"], False),
        ("utf-8", ["# coding: latin-1"], False),
        ("latin-1", ["# coding: cp1252"], True),
        ("utf-8", [], True),
    ],
)
def test_a_declaration_must_still_fit_the_text(open_with, encoding, new, applies):
    file = open_with(f"# coding: {encoding}\nx = 'é'\n".encode(encoding), "a.py")
    result = file.edit(op("replace", file.anchors()[1], lines=new))
    assert result.code == (None if applies else "FS_NOT_TEXT")


@pytest.mark.parametrize(("encoding", "new"), [("utf-16", "utf-8"), ("utf-8", "utf-16")])
def test_so_must_a_declaration_of_utf_16(open_with, encoding, new):
    file = open_with(XML.replace("ISO-8859-1", encoding).encode(encoding), "a.xml")
    file.read()
    file.refuses("FS_NOT_TEXT", {"old_string": encoding, "new_string": new})


def test_a_new_file_inherits_a_guess_as_a_guess(open_with):
    file = open_with("// 中文\nint a;\n".encode("big5"), "a.c")
    file.applies(op("move", file.anchors()[2], to_file="new.c"))
    assert "only a guess" in file.refuses("FS_NOT_TEXT", op("append", file_path="new.c", lines="// é"))
