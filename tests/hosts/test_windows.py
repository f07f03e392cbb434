"""The disk as Windows has it: spellings, names that are no files, attributes, and files that others hold open."""

import ctypes
import os
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from hashline_tools import Config, Session
from hashline_tools.workspace import host

from ..support.systems import windows_only
from ..support.workspace import HASHLINE, locked, op, replace, run_command

pytestmark = windows_only

NO_FILE, DENIED = "FS_NOT_REGULAR_FILE", "FS_PERMISSION_DENIED"
HIDDEN_SYSTEM = stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_SYSTEM
APPEND = op("append", lines="b")


def names(directory):
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*"))


@contextmanager
def held(path, sharing):
    """Open for reading, as by a program that lets others read ("r"), write ("w") or delete ("d")."""
    kernel = ctypes.WinDLL("kernel32")
    kernel.CreateFileW.restype = ctypes.c_ssize_t
    shared, existing, even_a_directory = sum(1 << "rwd".index(each) for each in sharing), 3, 0x2000000
    handle = kernel.CreateFileW(str(path), 1, shared, None, existing, even_a_directory, None)
    assert handle != -1
    try:
        yield
    finally:
        kernel.CloseHandle(ctypes.c_void_p(handle))


def set_access_list(path, text):
    security, descriptor = ctypes.windll.advapi32, ctypes.c_void_p()
    assert security.ConvertStringSecurityDescriptorToSecurityDescriptorW(text, 1, ctypes.byref(descriptor), None)
    assert security.SetFileSecurityW(str(path), 4, descriptor)


def access_list(path):
    security, descriptor, text = ctypes.windll.advapi32, ctypes.create_string_buffer(4096), ctypes.c_wchar_p()
    assert security.GetFileSecurityW(str(path), 4, descriptor, 4096, ctypes.byref(ctypes.c_ulong()))
    assert security.ConvertSecurityDescriptorToStringSecurityDescriptorW(descriptor, 1, 4, ctypes.byref(text), None)
    return text.value


SPELLINGS = {
    "backslashes": lambda root: r".\Src\Main.txt",
    "case": lambda root: "SRC/main.TXT",
    "small drive letter": lambda root: f"{root}/Src/Main.txt".lower(),
    "no drive": lambda root: rf"{str(root)[2:]}\Src\Main.txt",
    "drive but no directory": lambda root: rf"{root.drive}Src\Main.txt",
    "extended": lambda root: rf"\\?\{root}\Src\Main.txt",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_is_the_same_file_and_its_name_keeps_its_case(open_with, spelling):
    file = open_with("a\r\n", "Src/Main.txt")
    other = SPELLINGS[spelling](file.root)
    file.applies(replace(file.anchors()[1], "A"), op("append", lines="b", file_path=other))
    assert (names(file.root), file.data()) == (["Src", "Src/Main.txt"], b"A\r\nb\r\n")
    file.applies(op("delete_file"), file_path=other)
    file.applies(op("undo"))
    file.applies(op("prepend", lines="top"), op("rename_file", file_path=other, to_file="src\\New.txt"))
    assert (names(file.root), file.data("Src/New.txt")) == (["Src", "Src/New.txt"], b"top\r\nA\r\nb\r\n")


def test_a_root_may_be_given_in_the_extended_form(tmp_path):
    (tmp_path / "f.txt").write_bytes(b"a\n")
    session = Session(rf"\\?\{tmp_path}")
    session.edit(tmp_path / "f.txt", [replace(session.grep("a").files[0].lines[0].anchor, "A")])
    assert (tmp_path / "f.txt").read_bytes() == b"A\n"


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("root_prefix", ["", "\\\\?\\"])
def test_no_spelling_gets_past_deny(open_with, spelling, root_prefix):
    root = open_with("a\n", "Src/Main.txt").root
    session = Session(config=Config(root=f"{root_prefix}{root}", deny="src\\*.txt"))
    assert "by the deny setting" in session.call("read", {"file_path": SPELLINGS[spelling](root)}).text


def test_two_spellings_of_a_new_name_are_one(open_with):
    file = open_with("a\n")
    first = op("create_file", file_path="Lib/New.txt", lines=["1"])
    assert "already exists" in file.refuses("INVALID_ARGS", first, {**first, "file_path": "lib/new.txt"})
    file.applies(first, {**first, "file_path": "LIB/other.txt"})
    assert names(file.root) == ["Lib", "Lib/New.txt", "Lib/other.txt", "f.txt"]
    file.applies(op("undo"), file_path="lib/OTHER.txt")
    assert names(file.root) == ["f.txt"]


def test_a_rename_of_case_alone_is_told_the_way(open_with):
    file = open_with("a\n")
    assert "Rename to another first" in file.refuses("INVALID_ARGS", op("rename_file", to_file="F.txt"))
    file.applies(op("rename_file", to_file="between"))
    file.applies(op("rename_file", to_file="F.txt"), file_path="between")
    assert names(file.root) == ["F.txt"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        *((path, "device") for path in ("CON", "nul", "sub/COM1", "aux/f.txt", r"\\.\NUL")),
        *((path, "dot or a space") for path in ("f.txt.", "f.txt ", ".git./config")),
        *((path, '":"') for path in ("f.txt:stream", "f.txt::$DATA")),
        ("*.txt", '"*"'),
        ("src\temp.txt", "control character"),
    ],
)
def test_a_name_that_is_no_file_is_refused_by_every_tool(open_with, path, cause):
    file = open_with("a\n")
    for result in file.read(path), file.grep("a", path=path), file.session.call("hashline_read", {"path": path}):
        assert result.code == NO_FILE and cause in result.text
    for edit in op("create_file", file_path=path, lines=["x"]), op("rename_file", to_file=path):
        assert cause in file.refuses(NO_FILE, edit)


def test_a_lone_surrogate_in_a_name_is_refused(open_with):
    assert open_with("a\n").read("\ud800.txt").code == "INVALID_ARGS"


def test_a_drive_that_is_not_there(tmp_path):
    drive = next(f"{letter}:" for letter in "QRSTUV" if not os.path.exists(f"{letter}:"))
    for arguments in ["read", f"{drive}/f.txt"], ["edit", f"{drive}/f.txt", "create_file"]:
        assert run_command(tmp_path, *arguments, stdin="a")[1].startswith("[FS_NOT_FOUND]")


def test_a_share_outside_the_root_is_refused_unvisited(open_with, monkeypatch):
    file = open_with("a\n")
    with monkeypatch.context() as patched:
        for name in "realpath", "islink", "lexists":
            patched.setattr(os.path, name, pytest.fail)
        codes = [file.read(path).code for path in (r"\\server.invalid\share\f", r"\\?\UNC\server.invalid\share\f")]
    assert codes == ["FS_SANDBOX_DENIED"] * 2


def test_results_name_files_with_slashes_and_calls_may_use_either(open_with):
    file = open_with("x\nx\n", "src/sub/f.txt")
    found = file.grep("x", path="src\\", glob="sub\\*.txt").value
    assert [each.path for each in found.files] == ["src/sub/f.txt"]
    skip = [f"{file.root / file.name}:{found.files[0].lines[0].anchor}"]
    file.applies(
        op("replace_hits", id=found.text.partition("Search id: ")[2].partition(".")[0], new_text="y", skip=skip)
    )
    assert file.data() == b"x\ny\n"
    assert file.session.edit("src\\sub\\f.txt", [APPEND], dry_run=True).diff.startswith("--- src/sub/f.txt\n")


def test_no_path_of_a_write_is_too_long_for_windows_as_it_comes(open_with, monkeypatch):
    """Wine has no such limit, so the paths are measured."""
    file, used = open_with(""), []
    deep = "d" * (240 - len(str(file.root)))
    file.write("a\n", f"{deep}/f.txt")

    def watched(real):
        def call(*arguments, **options):
            used.extend(each for each in arguments if isinstance(each, str))
            return real(*arguments, **options)

        return call

    with monkeypatch.context() as patched:
        for name in "open", "mkdir", "rmdir", "replace", "rename", "link", "unlink", "lstat", "listdir":
            patched.setattr(os, name, watched(getattr(os, name)))
        file.session.edit(f"{deep}/f.txt", [APPEND, op("rename_file", to_file=f"{deep}/g.txt")])
    assert {path[:4] for path in used if len(path) >= 248} == {"\\\\?\\"}
    assert names(file.root / deep) == ["g.txt"]


def test_hidden_and_system_stay_through_an_edit_a_rename_and_an_undone_deletion(open_with):
    file = open_with("a\n")
    assert ctypes.windll.kernel32.SetFileAttributesW(str(file.root / "f.txt"), HIDDEN_SYSTEM)

    def kept(name):
        return (file.root / name).stat().st_file_attributes & HIDDEN_SYSTEM

    file.read()
    file.applies(APPEND, op("create_file", file_path="new.txt", lines=[]))
    assert (kept("f.txt"), kept("new.txt")) == (HIDDEN_SYSTEM, 0)
    file.applies(APPEND, op("rename_file", to_file="g.txt"))
    assert kept("g.txt") == HIDDEN_SYSTEM
    file.applies(op("delete_file"), file_path="g.txt")
    file.applies(op("undo"), file_path="g.txt")
    assert kept("g.txt") == HIDDEN_SYSTEM


def test_a_files_own_access_list_stays(open_with):
    file = open_with("a\n")
    inherited = access_list(path := file.root / "f.txt")
    set_access_list(path, "D:P(A;;FA;;;WD)")
    own = access_list(path)
    file.applies(APPEND)
    assert access_list(path) == own != inherited


def test_a_read_only_file_is_not_edited_renamed_or_deleted(open_with):
    file = open_with("a\n")
    (file.root / "f.txt").chmod(stat.S_IREAD)
    file.read()
    for edit in APPEND, op("rename_file", to_file="g.txt"), op("delete_file"):
        assert "f.txt is read-only" in file.refuses(DENIED, edit)


def test_a_directory_with_the_read_only_attribute_takes_new_files(open_with, monkeypatch):
    """Documents and Desktop have it. Wine cannot set it, so `lstat` is made to report it."""
    file, real = open_with("a\n"), os.lstat

    def lstat(path):
        fields, named_fields = real(path).__reduce__()[1]
        return os.stat_result((fields[0] & ~(0o222 * stat.S_ISDIR(fields[0])), *fields[1:]), named_fields)

    monkeypatch.setattr(os, "lstat", lstat)
    file.applies(op("create_file", file_path="new.txt", lines=["n"]))
    assert file.data("new.txt") == b"n\n"


def test_a_file_whose_time_is_set_as_it_is_closed_is_written(open_with, monkeypatch):
    """As on a network share."""
    file, real = open_with("a\n"), os.close

    def close(descriptor):
        real(descriptor)
        for copy in file.root.glob("*.hashline-tmp/.git"):
            os.utime(copy, (1e9, 1e9))

    monkeypatch.setattr(os, "close", close)
    file.applies(APPEND)
    assert file.data() == b"a\nb\n"


def test_a_file_that_is_open_and_shared_is_written_in_place(open_with):
    file = open_with("a\n")
    with held(file.root / "f.txt", "rw"):
        file.applies(APPEND)
    assert (names(file.root), file.data()) == (["f.txt"], b"a\nb\n")


@pytest.mark.parametrize(
    ("sharing", "edit"), [("r", APPEND), ("rw", op("rename_file", to_file="d/g.txt")), ("rw", op("delete_file"))]
)
def test_a_file_in_use_refuses_the_whole_call_and_says_why(open_with, sharing, edit):
    file = open_with("a\n")
    file.write("a\n", "e.txt")
    file.read()
    edits = {**APPEND, "file_path": "e.txt"}, edit
    with held(file.root / "f.txt", sharing):
        assert "f.txt is in use by another program" in file.refuses(DENIED, *edits)
    assert names(file.root) == ["e.txt", "f.txt"]
    file.applies(*edits)


def test_a_read_waits_a_moment_for_a_file_in_use(open_with, monkeypatch):
    file = open_with("a\n")
    (holder := held(file.root / "f.txt", "")).__enter__()
    assert "in use by another program" in file.read().text
    monkeypatch.setattr("time.sleep", lambda seconds: holder.__exit__(None, None, None))
    assert file.anchors()


def test_a_lock_holds_against_a_process_with_other_directories(tmp_path, tmp_path_factory):
    (tmp_path / "f.txt").write_bytes(b"a\n")
    elsewhere = dict.fromkeys(["TMP", "TEMP", "HASHLINE_STATE_DIR"], str(tmp_path_factory.mktemp("elsewhere")))
    with locked(tmp_path / "f.txt") as stage:
        subprocess.run([HASHLINE, "read", "F.TXT"], cwd=tmp_path, env=os.environ | elsewhere, check=True)
        assert os.path.isdir(stage.directory)


def test_a_stage_stays_locked_until_its_removal_has_taken_effect(tmp_path, monkeypatch):
    with locked(tmp_path / "f.txt") as stage:
        (onlooker := held(stage.directory, "rwd")).__enter__()
        monkeypatch.setattr("time.sleep", lambda seconds: onlooker.__exit__(None, None, None))
    assert names(tmp_path) == []


def test_where_no_pipe_may_be_made_a_lock_file_stands_in(open_with, monkeypatch):
    def denied(*_):
        raise ctypes.WinError(5)

    file = open_with("a\n")
    monkeypatch.setattr("_winapi.CreateNamedPipe", denied)
    monkeypatch.setattr(host, "PATIENCE_SECONDS", 0.01)
    with locked(file.root / "f.txt"):
        assert "Another call holds" in file.refuses("FS_IO_ERROR", APPEND)
    file.applies(APPEND)


WRITER = """
import sys
from hashline_tools import Session
for turn in range(25):
    edits = [{"op": "append", "file_path": name, "lines": [f"{sys.argv[1]} {turn}"]} for name in sys.argv[2:]]
    while (result := Session().call("edit", {"edits": edits})).is_error:
        assert "kept changing" in result.text, result.text
"""


def test_parallel_processes_lose_no_update_while_a_reader_keeps_opening_the_files(tmp_path):
    writers = [["1", "f.txt"], ["2", "F.TXT", "g.txt"], ["3", "G.txt", "f.txt"], ["4", "g.txt"]]
    for name in "f.txt", "g.txt":
        (tmp_path / name).write_bytes(b"top\n")
    done = threading.Event()

    def write(arguments):
        return subprocess.run([sys.executable, "-c", WRITER, *arguments], cwd=tmp_path, stderr=subprocess.PIPE).stderr

    def read():
        while not done.wait(0.02):
            Session(tmp_path).read("f.txt")

    with ThreadPoolExecutor(5) as pool:
        reader = pool.submit(read)
        errors = list(pool.map(write, writers))
        done.set()
    assert (errors, reader.exception()) == ([b""] * 4, None)
    for name, authors in ("f.txt", "123"), ("g.txt", "234"):
        expected = ["top", *(f"{author} {turn}" for author in authors for turn in range(25))]
        assert sorted((tmp_path / name).read_text().splitlines()) == sorted(expected)
    assert names(tmp_path) == ["f.txt", "g.txt"]
