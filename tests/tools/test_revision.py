"""hashline_read and hashline_edit, beyond their vectors."""

import os

import pytest

from ..support.workspace import numbered


def read(file, path="f.txt", **arguments):
    return file.session.call("hashline_read", {"path": path, **arguments})


def edit(file, page, text, operation="replace", path="f.txt"):
    arguments = {"revision": page["revision"], "start": page["lines"][0].partition("|")[0], "text": text}
    return file.session.call("hashline_edit", {"path": path, "operation": operation, **arguments})


@pytest.mark.parametrize(
    ("path", "code", "cause"),
    [
        ("../outside.txt", "FS_SANDBOX_DENIED", "outside the root"),
        ("link.txt", "FS_SANDBOX_DENIED", "symlink"),
        ("linked/f.txt", "FS_SANDBOX_DENIED", "symlink"),
        ("linked/../f.txt", "FS_SANDBOX_DENIED", "symlink"),
        (".git/config", "FS_SANDBOX_DENIED", ".git"),
        ("folder", "FS_NOT_REGULAR_FILE", "directory"),
        ("twin.txt", "FS_NOT_REGULAR_FILE", "hard links"),
        ("latin.txt", "FS_NOT_TEXT", "not UTF-8"),
        ("zero.txt", "FS_NOT_TEXT", "NUL"),
        ("mixed.txt", "FS_NOT_TEXT", "mixed line endings"),
        ("large.txt", "FS_TOO_LARGE", "1 MiB"),
        ("new.txt", "FS_NOT_FOUND", "does not exist"),
    ],
)
def test_each_refusal_names_its_cause(open_with, path, code, cause):
    file = open_with("a\n")
    samples = {"latin.txt": b"\xe9\n", "zero.txt": b"a\0", "mixed.txt": b"a\r\nb\n", "large.txt": b"a\n" * 600_000}
    for name, data in {**samples, "folder/f.txt": b"a\n", ".git/config": b"a\n", "first.txt": b"a\n"}.items():
        file.write(data, name)
    if cause == "symlink":
        (file.root / "link.txt").symlink_to("f.txt")
        (file.root / "linked").symlink_to("folder")
    os.link(file.root / "first.txt", file.root / "twin.txt")
    for result in read(file, path), edit(file, read(file).data(), "b", path=path):
        assert result.code == code and cause in result.text
    assert file.data() == b"a\n" and not (file.root / "new.txt").exists()


@pytest.mark.parametrize(
    ("before", "operation", "after"),
    [(b"\xef\xbb\xbfa\n", "replace", b"\xef\xbb\xbfb\n"), (b"", "insert_after", b"b\n"), (b"", "replace", b"b\n")],
)
def test_the_bom_stays_and_an_empty_file_gains_no_blank_line(open_with, before, operation, after):
    file = open_with(before)
    result = edit(file, read(file).data(), "b", operation)
    assert file.data() == after
    assert result.data()["revision"] == read(file).data()["revision"]


def test_pages_end_early_and_always_make_progress(open_with):
    file = open_with(numbered(1000, '{} "' + "x" * 100) + "\1" * 100_000)
    offset, seen = 1, 0
    while offset:
        result = read(file, offset=offset, limit=1000)
        assert len(result.text) < 48_000
        offset, seen = result.data()["nextOffset"], seen + len(result.data()["lines"])
    assert seen == 1001


def test_a_truncated_row_is_not_written_back_over_its_line(open_with):
    line = "var a=1;" * 10_000
    file = open_with(line + "\n")
    page = read(file).data()
    result = edit(file, page, page["lines"][0].partition("|")[2].replace("a=1", "a=2", 1))
    assert result.code == "HASHLINE_INVALID_PATCH" and "truncated" in result.text
    assert (file.root / "f.txt").read_text() == line + "\n"
    assert edit(file, page, "var a=2;").data()["changed"]


def test_a_line_that_really_ends_like_a_truncated_row_can_be_added_and_edited(open_with):
    file, line = open_with("a\n"), "b... (line truncated to 1 chars)"
    edit(file, read(file).data(), line, "insert_after")
    edit(file, read(file, offset=2).data(), "c" + line)
    assert (file.root / "f.txt").read_text() == f"a\nc{line}\n"


@pytest.mark.parametrize("change", ["bytes", "inode"])
def test_the_file_is_checked_again_before_the_rename(open_with, monkeypatch, change):
    file = open_with("a\n")
    page = read(file).data()

    def interfere(descriptor):
        if change == "inode":
            (file.root / "f.txt").rename(file.root / "old.txt")
        file.write("a\n" if change == "inode" else "c\n")

    monkeypatch.setattr(os, "fsync", interfere)
    assert edit(file, page, "b").code == "FS_STALE_VERSION"
    assert file.data() != b"b\n"
