"""A formatter's pass over the session's own edits."""

import subprocess
import sys

import pytest

from ..support.workspace import anchor_of, confirm, op, replace

STALE, VERSION = "HASHLINE_STALE_ANCHOR", "FS_STALE_VERSION"
SOURCE = "".join(f"def f{n}():\n    a = {n}\n    return a + {n}\n\n\n" for n in range(5)) + "last = 1\n"
UNTIDY = "    a = call( 'one','two', )"


@pytest.fixture(params=[(False, "\n"), (True, "\n"), (True, "\r\n")], ids=["in memory", "stored", "stored CRLF"])
def file(open_with, request):
    stored, ending = request.param
    file = open_with(SOURCE.replace("\n", ending), "m.py")
    file.stored() if stored else None
    file.at, file.original = file.anchors(), file.data()
    return file


def formatted(file, name="m.py"):
    before = file.data(name)
    subprocess.run([sys.executable, "-m", "ruff", "format", "--isolated", "-qn", name], cwd=file.root, check=True)
    assert file.data(name) != before
    return file.data(name)


def test_anchors_last_through_it(file):
    typed = anchor_of(file.applies(replace(file.at[2], UNTIDY)), UNTIDY)
    tidy = formatted(file)
    assert "a formatter has rewritten" in file.refuses(STALE, replace(typed, "    a = 0"))
    file.applies(replace(file.at[3], "    return 0"))
    file.applies(replace(file.at[26], "last = 2"))
    assert file.data() == tidy.replace(b"a + 0", b"0").replace(b"last = 1", b"last = 2")


def test_so_they_do_when_it_closes_up_a_deletion(file):
    file.applies(replace(file.at[6], end=file.at[8]))
    formatted(file)
    file.applies(replace(file.at[26], "last = 2"))


@pytest.mark.parametrize(
    ("old", "new"), [(b"'one'", b"'three'"), (b"last = 1", b"last=1"), (b"    a = call", b"    # why\n    a = call")]
)
def test_more_than_layout_or_a_change_elsewhere_is_an_outside_change(file, old, new):
    file.applies(replace(file.at[2], UNTIDY))
    file.write(file.data().replace(old, new))
    file.refuses(VERSION, replace(file.at[12], "    a = 9"))


def test_it_does_not_hide_an_unseen_change_beside_it(file):
    file.applies(replace(file.at[2], UNTIDY))
    file.write(file.data().replace(b"a + 0", b"a+7"))
    file.anchors(offset=20)
    formatted(file)
    file.refuses(VERSION, replace(file.at[12], "    a = 9"))


def test_its_lines_are_moved_freely_but_not_discarded_unseen(file):
    file.applies(replace(file.at[2], UNTIDY))
    formatted(file)
    file.applies(op("move", file.at[1], end=file.at[5], to=file.at[10]))
    assert '"two",' in file.refuses(STALE, replace(file.at[1], "pass", end=file.at[3]))


def test_an_insert_that_it_rewrote_still_grows_the_edge(file):
    file.applies(op("append", file.at[2], lines=UNTIDY))
    formatted(file)
    assert "since inserted" in file.refuses(STALE, op("append", file.at[2], lines="    b = 1"))


def test_a_resend_is_still_known(file):
    file.applies(first := op("append", lines="x=[1,]"))
    file.applies(replace(file.at[2], "    a = 9"))
    formatted(file)
    file.applies(replace(file.at[7], "    a = 8"))
    refusal = file.refuses(STALE, first)
    assert "already applied" in refusal
    file.applies(confirm(refusal))


def test_undo_goes_back_through_it(file):
    file.applies(replace(file.at[2], UNTIDY), op("append", file.at[8], lines="def g(): return 1"))
    first = formatted(file)
    file.applies(replace(file.at[26], "last=[1,]"))
    formatted(file)
    file.read()
    assert "-    1," in file.applies(op("undo"), dry_run=True)
    anchor_of(file.applies(op("undo")), "last = 1")
    assert file.data() == first
    file.applies(op("undo"))
    assert file.data() == file.original
    file.applies(replace(file.at[2], "    a = 9"))


def test_undo_removes_a_new_file_that_it_tidied_but_not_one_that_was_changed(file):
    for content, is_removed in (None, True), ("x = 2\n", False):
        file.applies(op("create_file", file_path="new.py", lines="x=1"))
        file.write(content, "new.py") if content else formatted(file, "new.py")
        assert file.edit(op("undo", file_path="new.py")).is_error != is_removed
        assert (file.root / "new.py").exists() != is_removed
