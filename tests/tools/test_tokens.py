"""Compact rows, and results that spend no tokens on what the model knows."""

import json
import re

import pytest

from hashline_tools import Config, Session

from ..support.workspace import rows

NOTES = "alpha\nbeta\ngamma\n"
CODE = "".join(f"def f{number}():\n    return {number}\n" for number in range(20))


def replace(pos, *lines, **more):
    return {"op": "replace", "pos": pos, "lines": lines, **more}


def test_compact_rows_in_every_kind_of_result(open_with):
    file = open_with("def f():\n    pass\n", "a.py", rows="compact")
    head, body = (line.anchor for line in file.read().value.lines)
    assert re.fullmatch("1[A-Z]{2}", head) and f"\n{head} def f():\n{body}     pass\n" in file.read().text
    assert f"\n{head}..{body} def f():\n" in file.read(outline=True).text
    assert f"\n{body}     pass\n" in file.grep("pass").text
    file.write("import os\ndef f():\n    pass\n")
    refusal = file.refuses("FS_STALE_VERSION", replace(body, "    return"))
    assert "#" not in refusal and "#" not in file.applies({"op": "confirm", "id": refusal.split('"')[-2]})
    assert file.data() == b"import os\ndef f():\n    return\n"


@pytest.mark.parametrize("form", ["standard", "compact"])
@pytest.mark.parametrize("pos", ["2#YB", "2YB", "2yb", "2YB beta", "2#YB:beta", "2YB..2#YB"])
def test_either_spelling_is_the_same_anchor(open_with, form, pos):
    file = open_with(NOTES, rows=form)
    file.read()
    file.applies({**replace(pos, "beta", "more")})
    assert file.data() == b"alpha\nbeta\nmore\ngamma\n"
    assert "already applied" in file.refuses("HASHLINE_STALE_ANCHOR", replace("2#YB", "beta", "more", **ending(pos)))


def ending(pos):
    return {"end": "2YB"} if ".." in pos else {}


@pytest.mark.parametrize("form", ["standard", "compact"])
@pytest.mark.parametrize("skip", ["2#YB", "2YB", "2YB beta"])
def test_a_hit_is_skipped_by_either_spelling(open_with, form, skip):
    file = open_with(NOTES, "n.txt", rows=form)
    file.applies({"op": "replace_hits", "id": file.grep("a$").value.id, "new_text": "A", "skip": [f"n.txt:{skip}"]})
    assert file.data() == b"alphA\nbeta\ngammA\n"


def test_pasted_compact_rows_are_refused_but_text_that_looks_like_one_is_not(open_with):
    file = open_with(NOTES + "delta\n" * 30, rows="compact")
    last = file.read().value.lines[-1].anchor
    for pasted in ["2YB beta"], ["71PK of another", "72QX file"]:
        assert "row of output" in file.refuses("HASHLINE_INVALID_PATCH", replace(last, *pasted))
    file.applies(replace(last, "16KB pages", "100MB files"))


def test_the_tool_texts_follow_the_setting():
    session = Session(config=Config(rows="compact"))
    texts = json.dumps(session.tools()) + session.instructions
    assert "12PK x = 1" in texts and "#" not in texts


def test_a_larger_result_has_only_the_ends_of_what_was_typed(open_with):
    file = open_with(CODE, "a.py")
    at = file.anchors()
    edits = [
        replace(at[2], "    a = 1", "    b = 2", "    c = 3", "    return a"),
        replace(at[9], end=at[10]),
        {"op": "append", "pos": at[20], "lines": ["", "def g():", "    x = 1", "    return x"]},
        {"op": "append", "pos": at[30], "lines": [""]},
    ]
    heading, *shown = re.sub(r"#[A-Z]+", "", file.applies(*edits)).split("\n")
    assert heading == "The file a.py has been updated: 4 edit(s) applied."
    typed = ["2:    a = 1", "...", "5:    return a", "22:", "23:def g():", "...", "25:    return x"]
    assert shown == [*typed, "35:    return 14", "36:"]  # a blank line alone would not tell which line it is


def test_files_share_one_heading(open_with):
    file = open_with(CODE, "a.py")
    file.write(CODE, "b.py")
    edits = [replace(file.anchors(name)[n], "    pass", file_path=name) for name in ("a.py", "b.py") for n in (2, 20)]
    text = file.applies(*edits)
    assert re.sub(r"\n\d+#.*", "", text) == "2 files have been updated.\na.py:\nb.py:" and len(rows(text)) == 4


def test_grep_separates_only_hits_with_context(open_with):
    file = open_with(CODE, "a.py")
    file.write(CODE, "b.py")
    assert not {"...", "---"} & {*file.grep("return 1?7").text.split("\n")}
    assert {"...", "---"} <= {*file.grep("return 1?7", context=1).text.split("\n")}
