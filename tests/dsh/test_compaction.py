"""Rows that DSH has pruned or compacted away no longer count as shown."""

import pytest

from .helpers import READ, anchors, edit, offered_id, replace

TEXT = "".join(f"line {number} of a file whose page is long enough to be pruned\n" for number in range(400))
LINES = TEXT.splitlines()


def change_the_middle(dsh, notes, by_session):
    """Gives a call that discards the middle, by anchors from before the change."""
    notes.write_text(TEXT)
    rows = anchors(dsh.batch([READ])[0].text)
    if by_session:
        dsh.batch([edit("notes.txt", replace(rows[LINES[200]], "the fix"))])
    else:
        notes.write_text(TEXT.replace(LINES[200], "the fix"))
    return edit("notes.txt", replace(rows[LINES[10]], "short", end=rows[LINES[390]]))


@pytest.mark.parametrize("by_session", [True, False])
@pytest.mark.parametrize("loss", ["prune", "compact"])
def test_a_range_over_a_change_whose_rows_are_gone_is_refused(dsh, notes, by_session, loss):
    call = change_the_middle(dsh, notes, by_session)
    dsh.batch([READ])
    assert not dsh.call("edit", **call[1], dry_run=True).is_error
    assert dsh.controls(loss, dsh.session.id)
    [refusal] = dsh.batch([call])
    assert refusal.code == "HASHLINE_STALE_ANCHOR" and ":the fix" in refusal.text and "the fix" in notes.read_text()
    assert not dsh.call("edit", edits=[{"op": "confirm", "id": offered_id(refusal.text)}]).is_error


@pytest.mark.parametrize("by_session", [True, False])
def test_rows_that_are_still_there_still_count(dsh, notes, by_session):
    call = change_the_middle(dsh, notes, by_session)
    dsh.batch([READ, ("read", {"file_path": "notes.txt", "offset": 195, "limit": 10})])
    assert dsh.controls("prune", dsh.session.id) == 2
    assert not dsh.batch([call])[0].is_error
