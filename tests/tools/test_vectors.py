"""Outputs recorded from the two plugins whose protocols we implement."""

import json
from pathlib import Path

import pytest

from ..support.workspace import op, replace


def cases(file, key):
    loaded = json.loads((Path(__file__).parents[1] / "vectors" / file).read_text(encoding="utf-8"))[key]
    return pytest.mark.parametrize("case", loaded, ids=[case["name"] for case in loaded])


@cases("context_hash.json", "cases")
@pytest.mark.parametrize("length", [2, 3, 4])
def test_hashes(open_with, case, length):
    page = open_with(case["text"], hash_length=length, read_max_line_length=10_000).read().value
    assert [line.text for line in page.lines] == case["lines"]
    assert [line.anchor for line in page.lines] == [f"{n}#{h}" for n, h in enumerate(case["hashes"][str(length)], 1)]


def read_once(open_with, case):
    file = open_with(case["text"], hash_length=case["hash_length"], replace_text=case["replace_text"])
    file.anchors()
    return file


@cases("context_edit.json", "valid")
def test_valid_edits(open_with, case):
    file = read_once(open_with, case)
    file.applies(*case["edits"])
    assert file.data().decode() == case["expected_text"]


@cases("context_edit.json", "refused")
def test_refused_edits(open_with, case):
    read_once(open_with, case).refuses(case["error_code"] or "INVALID_ARGS", *case["edits"])


REVISION_CODES = {
    "Binary or mixed line endings are unsupported": "FS_NOT_TEXT",
    "Stale revision; read again": "FS_STALE_VERSION",
    "Stale or invalid anchor": "HASHLINE_STALE_ANCHOR",
}


@cases("revision.json", "cases")
def test_revision_pair(open_with, case):
    file = open_with(case["text"], case["args"]["path"])
    result = file.session.call(case["tool"], case["args"])
    if "error" in case:
        assert result.code == REVISION_CODES.get(case["error"], "INVALID_ARGS")
    else:
        assert json.loads(result.text) == result.data() == case["expected"]
    assert file.data().decode() == case.get("expected_text", case["text"])


def test_worked_example(open_with):
    file = open_with("alpha\nbeta\ngamma\ndelta\nepsilon\nzeta\neta\ntheta\n", "notes.txt")
    assert " ".join(file.anchors().values()) == "1#PK 2#YB 3#VZ 4#WX 5#XJ 6#BK 7#XP 8#KR"
    text = file.applies(
        replace("2#YB"),
        op("append", "3#VZ", lines=["BETA-NEW"]),
        replace("4#WX", "DELTA"),
        replace("5#XJ", "EPSILON-ZETA", end="6#BK"),
    )
    assert text.startswith(
        "The file notes.txt has been updated: 4 edit(s) applied.\n\n"
        "--- Anchors 1-6 ---\n1#ZP:alpha\n2#XZ:gamma\n3#BY:BETA-NEW\n4#RJ:DELTA\n"
    )
    assert file.data() == b"alpha\ngamma\nBETA-NEW\nDELTA\nEPSILON-ZETA\neta\ntheta\n"
