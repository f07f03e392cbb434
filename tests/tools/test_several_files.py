"""One call on several files: checked whole, written in a safe order, and put back on failure."""

import errno
import itertools
import json
import os

import pytest

from hashline_tools.hosts.local import LocalHost

from ..support.systems import posix_only
from ..support.workspace import op, replace

NAMES = "f.txt", "g.txt", "h.txt"


@pytest.fixture
def files(open_with):
    files = open_with("f1\nf2\nf3\n")
    files.write("g1\r\ng2\r\n", "g.txt")
    files.write("h1\nh2\n", "h.txt")
    read_all(files)
    return files


def read_all(files):
    files.at = {name[0] + str(number): anchor for name in NAMES for number, anchor in files.anchors(name).items()}
    # f gives a line to g, and g one to h.
    files.chain = [
        op("move", files.at["f2"], to_file="g.txt", to="start"),
        op("move", files.at["g2"], file_path="g.txt", to_file="h.txt", to=files.at["h1"]),
    ]


def contents(files):
    return [files.data(name) for name in NAMES]


def test_moved_lines_take_the_destinations_endings_and_undo_covers_every_file(files):
    before = contents(files)
    text = files.applies(*files.chain)
    assert contents(files) == [b"f1\nf3\n", b"f2\r\ng1\r\n", b"h1\ng2\nh2\n"]
    assert all(f"The file {name} has been updated" in text for name in NAMES)
    files.applies(op("undo"), file_path="h.txt")
    assert contents(files) == before
    files.refuses("INVALID_ARGS", op("undo"))


def test_undo_waits_for_later_edits_of_its_other_files(files):
    before = contents(files)
    files.applies(*files.chain)
    files.applies(op("append", lines="x"), file_path="h.txt")
    assert "Undo its later edits first" in files.refuses("FS_STALE_VERSION", op("undo"))
    files.applies(op("undo"), file_path="h.txt")
    files.applies(op("undo"))
    assert contents(files) == before


def test_one_bad_file_refuses_them_all(files):
    good = replace(files.at["f1"], "x")
    assert "in g.txt" in files.refuses("HASHLINE_STALE_ANCHOR", good, replace("1#ZZZ", file_path="g.txt"))
    files.refuses("FS_NOT_FOUND", good, op("append", file_path="new.txt", lines="x"))
    (files.root / "h.txt").chmod(0o444)
    files.refuses("FS_PERMISSION_DENIED", good, replace(files.at["h1"], file_path="h.txt"), dry_run=True)
    files.applies(good, op("copy", files.at["h1"], file_path="h.txt", to_file="g.txt"))


def test_a_cycle_is_refused_and_two_hard_links_become_two_files(files):
    back = op("move", files.at["h2"], file_path="h.txt", to_file="f.txt")
    assert "cycle" in files.refuses("HASHLINE_INVALID_PATCH", *files.chain, back)
    os.link(files.root / "f.txt", files.root / "twin.txt")
    twin = replace(files.anchors("twin.txt")[3], file_path="twin.txt")
    assert "hard links" in files.applies(replace(files.at["f1"]), twin)
    assert (files.data(), files.data("twin.txt")) == (b"f2\nf3\n", b"f1\nf2\n")


def test_moved_lines_take_the_destinations_encoding(open_with):
    files = open_with("中文\nx\n")
    files.write("旧\n".encode("gbk"), "old.txt")
    move = op("move", files.anchors()[1], to_file="old.txt")
    files.read("old.txt")
    files.refuses("FS_NOT_TEXT", move)
    files.read("old.txt", encoding="gbk")
    files.applies(move)
    assert files.data("old.txt") == "旧\n中文\n".encode("gbk")


@pytest.mark.parametrize("undoing", [False, True])
@pytest.mark.parametrize("step", ["open", pytest.param("fchmod", marks=posix_only("modes")), "fsync", "replace"])
def test_a_failure_at_each_step_leaves_every_file_old_or_every_file_new(files, monkeypatch, step, undoing):
    old, real = contents(files), getattr(os, step)
    files.applies(*files.chain)
    new = contents(files)
    if undoing:
        old, new = new, old
    failures = 0
    for failing in itertools.count():
        if contents(files) != old:
            files.applies(*(files.chain if undoing else [op("undo")]))
        if not undoing:
            read_all(files)
        calls = itertools.count()

        def flaky(*arguments, calls=calls, failing=failing, **options):
            # Whenever the process could die, no line is missing from all the files.
            assert set(b"".join(contents(files)).split()) == set(b"".join(old).split())
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments, **options)

        with monkeypatch.context() as patched:
            patched.setattr(os, step, flaky)
            result = files.edit(*([op("undo")] if undoing else files.chain))
        assert contents(files) == (old if result.is_error else new), result.text
        assert sorted(os.listdir(files.root)) == list(NAMES)
        failures += result.is_error
        if undoing and not result.is_error:
            read_all(files)
        if next(calls) <= failing:
            break
    assert failures >= len(NAMES)


def test_a_file_that_cannot_be_put_back_is_named_and_keeps_its_moved_text(files, monkeypatch):
    real = os.replace

    def replace_file(source, destination):
        if destination.endswith("f.txt"):
            files.write(files.data("g.txt") + b"outside\r\n", "g.txt")
            raise OSError(errno.EIO, "Input/output error")
        real(source, destination)

    monkeypatch.setattr(os, "replace", replace_file)
    result = files.edit(*files.chain)
    assert result.code == "FS_IO_ERROR"
    assert "not put back: h.txt, g.txt" in result.text
    assert contents(files) == [b"f1\nf2\nf3\n", b"f2\r\ng1\r\noutside\r\n", b"h1\ng2\nh2\n"]


def test_an_outside_write_during_the_call_is_never_overwritten(files, monkeypatch):
    real = os.fsync

    def fsync(descriptor):
        monkeypatch.setattr(os, "fsync", real)
        files.write("f1\nf2\nf3\noutside\n")

    monkeypatch.setattr(os, "fsync", fsync)
    assert files.edit(*files.chain).code == "FS_STALE_VERSION"
    assert contents(files) == [b"f1\nf2\nf3\noutside\n", b"g1\r\ng2\r\n", b"h1\nh2\n"]


@pytest.mark.parametrize("renames", [1, 2, 3])
def test_an_interrupt_just_after_a_rename_loses_no_line(files, monkeypatch, renames):
    lines, real, done = set(b"".join(contents(files)).split()), os.replace, itertools.count(1)

    def replace_file(source, destination):
        real(source, destination)
        if next(done) == renames:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", replace_file)
    with pytest.raises(KeyboardInterrupt):
        files.edit(*files.chain)
    assert set(b"".join(contents(files)).split()) == lines


def test_an_offered_call_keeps_its_file(open_with):
    files = open_with("import os\nimport re\nF\n")
    files.write("import os\nimport re\nG\n", "g.txt")
    files.read()
    text = files.refuses("INVALID_ARGS", op("replace_text", file_path="g.txt", old_text="os", new_text="sys"))
    files.applies(json.loads(text[text.index("{") : text.index("}") + 1]))
    assert (b"sys" in files.data(), b"sys" in files.data("g.txt")) == (False, True)


@pytest.mark.parametrize("copying", [True, False])
def test_undo_means_the_last_call_even_if_it_wrote_only_other_files(files, copying):
    original = contents(files)
    files.applies(replace(files.at["f3"], "good"))
    before = contents(files)
    files.applies(
        op("copy", files.at["f1"], to_file="g.txt") if copying else op("append", file_path="g.txt", lines="x")
    )
    for expected in before, original:
        files.applies(op("undo"))
        assert contents(files) == expected


def test_a_file_that_takes_over_anothers_number_in_mid_call_is_not_that_file(open_with, monkeypatch):
    file = open_with("same\n", "a.txt")
    file.write("same\n", "b.txt")
    edits = [{"op": "replace", "file_path": n, "pos": file.anchors(n)[1], "lines": [n]} for n in ("a.txt", "b.txt")]
    resolve, waiting = LocalHost.resolve, ["b.txt"]

    def resolve_after_a_swap(host, path, follow=True):
        if path in waiting:
            (file.root / "a.txt").replace(file.root / waiting.pop())
            file.write("same\n", "a.txt")
        return resolve(host, path, follow)

    monkeypatch.setattr(LocalHost, "resolve", resolve_after_a_swap)
    file.applies(*edits)
    assert (file.data("a.txt"), file.data("b.txt")) == (b"a.txt\n", b"b.txt\n") and not waiting
