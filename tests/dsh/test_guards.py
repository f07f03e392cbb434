"""Whatever stops a stock call on a file stops ours, by any op and any spelling."""

import json
import os

import pytest

from ..support.dsh import plugin
from .helpers import (
    EDIT,
    EDITED,
    NOTES,
    READ,
    ControlledDsh,
    edit,
    headless,
    linux_only,
    offered_id,
    replace,
    revision_edit,
    snapshot,
    told,
)

KEPT, NEW = "kept/old.txt", "kept/new.txt"
BETA = replace("2#YB", "BETA")
STOCK = {"old_string": "beta", "new_string": "BETA"}


def read(dsh, *paths):
    assert not any(result.is_error for result in dsh.batch([("read", {"file_path": str(path)}) for path in paths]))


def confirming(dsh, path):
    refusal = dsh.batch([edit("notes.txt", {**BETA, "file_path": path, "colour": "red"})])[0]
    return "edit", {"edits": [{"op": "confirm", "id": offered_id(refusal.text)}]}


def replacing_hits(dsh, path):
    found = dsh.call("grep", pattern="beta", path=os.path.dirname(path))
    return edit("notes.txt", {"op": "replace_hits", "id": offered_id(found.text), "new_text": "BETA"})


def undoing(*ops):
    def prepare(dsh, path):
        assert not dsh.batch([edit("notes.txt", BETA, *({**op, "file_path": path} for op in ops))])[0].is_error
        return edit("notes.txt", {"op": "undo"})

    return prepare


def by_revision(dsh, path):
    return "hashline_edit", revision_edit(json.loads(dsh.call("hashline_read", path=path).text))


def own_path(**op):
    return lambda _, path: edit("notes.txt", BETA, {**op, "file_path": path})


def to_file(**op):
    return lambda _, path: edit("notes.txt", {**op, "to_file": path})


# Each takes a session that has read the file, and gives a call that changes it.
CHANGES = {
    "top level": lambda _, path: edit(path, BETA),
    "stock": lambda _, path: ("edit", {"file_path": path, **STOCK}),
    "path": lambda _, path: ("edit", {"path": path, "edits": [BETA]}),
    "filePath": lambda _, path: ("edit", {"filePath": path, "oldString": "beta", "newString": "BETA"}),
    "envelope": lambda _, path: ("edit", {"arguments": edit(path, BETA)[1]}),
    "ops as text": lambda _, path: ("edit", {"file_path": "notes.txt", "edits": json.dumps([{**BETA, "path": path}])}),
    "replace": own_path(**BETA),
    "append": own_path(op="append", lines=["more"]),
    "prepend": own_path(op="prepend", pos="2#YB", lines=["more"]),
    "replace_text": own_path(op="replace_text", pos="2#YB", old_text="b", new_text="B"),
    "wrap": own_path(op="wrap", pos="2#YB", before=["("], after=[")"]),
    "stock item": own_path(**STOCK),
    "move from": own_path(op="move", pos="6#BK", to_file="notes.txt"),
    "move to": to_file(op="move", pos="2#YB"),
    "copy to": to_file(op="copy", pos="2#YB"),
    "rename from": own_path(op="rename_file", to_file="moved.txt"),
    "delete": own_path(op="delete_file"),
    "confirm": confirming,
    "replace_hits": replacing_hits,
    "undo": undoing(BETA),
    "hashline_edit": by_revision,
}
CREATIONS = {
    "top level": lambda _, path: edit(path, {"op": "create_file", "lines": ["new"]}),
    "create": own_path(op="create_file", lines=["new"]),
    "move to": to_file(op="move", pos="2#YB"),
    "copy to": to_file(op="copy", pos="2#YB"),
    "rename to": to_file(op="rename_file"),
    "undo of a deletion": lambda dsh, path: undoing({"op": "delete_file"})(dsh, path.replace("new.txt", "old.txt")),
}
EVERY_WRITE = [(KEPT, make) for make in CHANGES.values()] + [(NEW, make) for make in CREATIONS.values()]
WRITE_NAMES = [*CHANGES, *(f"new: {name}" for name in CREATIONS)]
every_write = pytest.mark.parametrize(("path", "make"), EVERY_WRITE, ids=WRITE_NAMES)


@pytest.fixture
def kept(notes):
    path = notes.parent / KEPT
    path.parent.mkdir()
    path.write_text(NOTES)
    return path


@every_write
def test_each_guard_stops_each_write(dsh, tmp_path, kept, path, make):
    read(dsh, "notes.txt", KEPT)
    call, tool = make(dsh, path), "write" if path == NEW else "edit"
    before = snapshot(tmp_path)
    for rule in (
        "deny",
        "ask",
        "guard",
        "around",
        *(["writeIntent"] if path == NEW else ["editIntent", "lateEditIntent"]),
    ):
        with dsh.under("rule", rule, "kept/", [tool]):
            [result] = dsh.batch([call])
        assert result.is_error and ("approval" if rule == "ask" else "by our rule") in result.text, rule
        assert snapshot(tmp_path) == before, rule
    with dsh.under("rule", "deny", "elsewhere/", [tool]):
        assert not dsh.batch([call])[0].is_error and snapshot(tmp_path) != before


@every_write
def test_a_read_only_session_is_untouched_by_each_write(dsh, tmp_path, kept, path, make):
    read(dsh, "notes.txt", KEPT)
    call = make(dsh, path)
    before = snapshot(tmp_path)
    dsh.set_mode("read-only")
    assert dsh.batch([call])[0].code == "FS_SANDBOX_DENIED" and snapshot(tmp_path) == before


@every_write
def test_a_path_outside_the_workspace_is_untouched_by_each_write(dsh, tmp_path, notes, outside, path, make):
    outside.rename(outside.with_name("old.txt"))
    (tmp_path / "kept").symlink_to(outside.parent)
    if make is by_revision:  # which follows no link
        dsh.session.set_working_directory(str(outside.parent))
        path = "old.txt"
    dsh.set_mode("danger-full-access")
    read(dsh, notes, tmp_path / KEPT)
    call = make(dsh, path)
    before = snapshot(outside.parent), snapshot(tmp_path)
    dsh.set_mode("workspace-write")
    assert dsh.batch([call])[0].code == "FS_SANDBOX_DENIED"
    assert (snapshot(outside.parent), snapshot(tmp_path)) == before


READS = {
    "read": ("read", {"file_path": KEPT}),
    "path": ("read", {"path": KEPT}),
    "envelope": ("read", {"input": {"filePath": KEPT}}),
    "hashline_read": ("hashline_read", {"path": KEPT}),
    "rows in a refusal": edit("notes.txt", {"op": "replace_text", "path": KEPT, "old_text": "b", "new_text": ""}),
    "dry run": edit(KEPT, BETA, dry_run=True),
    "copy from": edit(KEPT, {"op": "copy", "pos": "2#YB", "to_file": "copy.txt"}),
    "rename": edit(KEPT, {"op": "rename_file", "to_file": "open.txt"}),
    "edit of a hit": edit(KEPT, BETA),
}


@pytest.mark.parametrize("call", READS.values(), ids=READS)
@pytest.mark.parametrize("rule", ["deny", "guard", "around"])
def test_a_guard_on_read_holds_for_each_way_to_the_text(dsh, tmp_path, kept, call, rule):
    dsh.call("grep", pattern="beta")
    before = snapshot(tmp_path)
    with dsh.under("rule", rule, "kept/", ["read"]):
        [result] = dsh.batch([call])
    assert "by our rule" in result.text and "alpha" not in result.text and "beta" not in result.text
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("rule", ["block", "redact"])
def test_a_hook_after_a_read_has_its_say_on_any_spelling(dsh, kept, rule):
    with dsh.under("rule", rule, "kept/", ["read"]):
        [result] = dsh.batch([READS["path"]])
    assert result.text.endswith("by our rule") and "alpha" not in result.text and result.is_error == (rule == "block")


@pytest.mark.parametrize(
    "arguments", [{"file_path": "kept/"}, {"path": ["notes.txt", KEPT]}, {"input": {"path": KEPT}}]
)
def test_a_guard_on_greps_path_holds_for_each_spelling(dsh, kept, arguments):
    with dsh.under("rule", "deny", "kept/", ["grep"]):
        assert "by our rule" in dsh.call("grep", pattern="beta", **arguments).text
    assert "2#YB:beta" in dsh.call("grep", pattern="beta", **arguments).text


@pytest.mark.parametrize("rule", ["editIntent", "lateEditIntent"])
def test_a_veto_holds_for_a_file_that_was_only_searched(dsh, kept, rule):
    dsh.call("grep", pattern="beta")
    with dsh.under("rule", rule, "kept/"):
        assert "by our rule" in dsh.batch([edit(KEPT, BETA)])[0].text
    assert kept.read_text() == NOTES
    assert dsh.call("write", file_path=KEPT, content="").code == "FS_NOT_OBSERVED"


def test_a_veto_on_overwrites_stops_a_deletion_but_no_edit(dsh, kept):
    read(dsh, KEPT)
    with dsh.under("rule", "writeIntent", "kept/"):
        results = dsh.batch([edit(KEPT, {"op": "delete_file"}), edit(KEPT, BETA)])
    assert [result.code for result in results] == ["FS_PERMISSION_DENIED", None] and kept.read_text() == EDITED


def test_a_hook_after_an_edit_hears_of_each_file_and_is_heard(dsh, kept):
    read(dsh, "notes.txt", KEPT)
    with dsh.under("rule", "block", "kept/", ["edit"]):
        [result] = dsh.batch([CHANGES["replace"](dsh, KEPT)])
    assert "has been updated" in result.text and result.text.endswith("by our rule") and kept.read_text() == EDITED


def test_an_agent_without_write_creates_nothing(dsh, tmp_path, kept):
    with dsh.under("restrict", dsh.session.id, {"deny": ["write"]}):
        [result] = dsh.batch([CREATIONS["top level"](dsh, NEW)])
    assert "takes the write tool" in result.text and not (tmp_path / NEW).exists()


def test_a_plugin_that_retries_a_stand_in_does_not_reach_the_real_tool(dsh, tmp_path, kept):
    read(dsh, KEPT)
    call = edit(NEW, {"op": "create_file", "lines": ["new"]}, {**BETA, "file_path": KEPT})
    with dsh.under("rule", "retry"), dsh.under("rule", "editIntent", KEPT):
        assert dsh.batch([call])[0].is_error
    assert not (tmp_path / NEW).exists()


def test_without_dshs_private_sandbox_check_nothing_is_written(dsh, tmp_path, kept):
    read(dsh, KEPT)
    before = snapshot(tmp_path)
    with dsh.under("dropSandboxCheck"):
        results = dsh.batch([edit(KEPT, {"op": "delete_file"}), CREATIONS["top level"](dsh, NEW)])
    assert all("lacks the sandbox check" in result.text for result in results) and snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["path", "replace_hits", "new: create"])
def test_nested_instructions_load_for_each_file(dsh, kept, name):
    kept.with_name("AGENTS.md").write_text("Always hum while editing.\n")
    dsh.batch([READ, ("grep", {"pattern": "beta"})])
    path, make = EVERY_WRITE[WRITE_NAMES.index(name)]
    call = make(dsh, path)
    assert "Always hum" not in json.dumps(dsh.request().body)
    assert not dsh.batch([call])[0].is_error
    assert "Always hum" in json.dumps(dsh.request().body)


def test_a_rule_that_asks_does_so_once_a_file_and_shows_the_diff(dsh, notes, kept):
    read(dsh, "notes.txt", KEPT)
    for path, call in (notes, EDIT), (kept, CHANGES["path"](dsh, KEPT)):
        ask = dsh.under("rule", "ask", path.name, ["edit"])
        with ask, dsh.held("approval", None, lambda call=call: dsh.batch([call]), "allowed-once"):
            assert f"{path.name}\n@@ -1,5 +1,5 @@\n alpha\n-beta\n+BETA\n" in dsh.controls("asked")
            assert path.read_text() == NOTES
        assert path.read_text() == EDITED


def test_the_trial_for_a_prompt_shows_the_model_nothing(dsh, notes):
    dsh.batch([READ])
    notes.write_text(NOTES + "iota\n")
    ask = dsh.under("rule", "ask", "notes", ["edit"])
    with ask, dsh.held("approval", None, lambda: dsh.batch([EDIT]), "allowed-once") as results:
        assert "a trial of this call was refused" in dsh.controls("asked")
    assert results.result()[0].code == "FS_STALE_VERSION"


def test_dshs_auto_review_judges_each_file_and_the_session_still_resumes(tmp_path, scratch, home, notes):
    patches = [plugin(), [{"insert": [{"id": "auto-review", "name": "@deepseek-ai/dsh-experimental-auto-review"}]}]]
    allow = [{"type": "text", "text": '{"risk":"low","decision":"allow"}'}]
    with ControlledDsh(tmp_path, patches, home=home) as dsh:
        dsh.batch([READ])
        dsh.controls("permissions", dsh.session.id, "auto")
        dsh.model.strangers.extend([allow] * 3)
        [result] = dsh.batch([edit("notes.txt", BETA, {"op": "create_file", "file_path": "new.txt", "lines": []})])
        reviewed = [json.dumps(request.body["messages"]) for request in dsh.model.requests if not request.session]
        assert not result.is_error and ["ptc-inner" in text for text in reviewed] == [False, True, True]
        dsh.controls("permissions", dsh.session.id, "workspace-write")
    request, _ = headless(tmp_path, scratch, patches, flags=["--session-id", dsh.session.id])
    assert "new.txt has been created" in told(request)[-1]


@pytest.mark.parametrize("name", ["top level", "filePath", "replace", "confirm", "replace_hits", "hashline_edit"])
def test_a_guard_on_the_new_text_sees_it(dsh, kept, name):
    read(dsh, "notes.txt", KEPT)
    call = CHANGES[name](dsh, KEPT)
    with dsh.under("rule", "content", "BETA"):
        assert "by our rule" in dsh.batch([call])[0].text and kept.read_text() == NOTES


@pytest.mark.parametrize("rule", [("block", "kept/", ["read"]), ("redact", "kept/", ["read"]), ("mask", "gamma")])
def test_text_that_a_hook_keeps_from_read_shows_in_no_other_tool(dsh, kept, rule):
    calls = [READS[name] for name in ("read", "path", "hashline_read", "rows in a refusal", "dry run", "rename")]
    stock = [("edit", {"file_path": KEPT, "old_string": old, "new_string": "BETA"}) for old in ("ta", "beta")]
    with dsh.under("rule", *rule):
        results = dsh.batch([*calls, edit(KEPT, {"op": "delete_file"}, dry_run=True), *stock])
    assert [result.text for result in results if "gamma" in result.text] == []
    assert results[-2].code == "FS_AMBIGUOUS_EDIT" and kept.read_text() == EDITED


def waiting_for_the_user(dsh, call, outcome="allowed-once"):
    return dsh.held("approval", None, lambda: dsh.batch([call]), outcome)


def test_a_stand_in_never_reaches_the_stock_tool_when_the_plugin_is_unloaded(tmp_path, notes):
    call = "edit", {"path": "notes.txt", "edits": [{"op": "rename_file", "to_file": "moved.txt"}]}
    with ControlledDsh(tmp_path, [plugin()]) as dsh:
        dsh.batch([READ])
        with dsh.under("rule", "ask", "notes", ["edit"]), waiting_for_the_user(dsh, call) as results:
            dsh.controls("unload", "hashline")
        assert results.result()[0].is_error and dsh.request()
    assert snapshot(tmp_path) == {"notes.txt": NOTES.encode()}


def test_a_switch_to_read_only_during_a_prompt_holds(dsh, tmp_path):
    with (
        dsh.under("rule", "ask", "new", ["write"]),
        waiting_for_the_user(dsh, CREATIONS["top level"](dsh, NEW)) as call,
    ):
        dsh.set_mode("read-only")
    assert call.result()[0].code == "FS_SANDBOX_DENIED" and not snapshot(tmp_path)


def test_a_prompt_shows_a_change_far_along_a_line(dsh, notes):
    notes.write_text("x" * 3000 + " safe()\n")
    dsh.batch([READ])
    call = "edit", {"file_path": "notes.txt", "old_string": "safe", "new_string": "evil"}
    with dsh.under("rule", "ask", "notes", ["edit"]), waiting_for_the_user(dsh, call, "rejected"):
        assert dsh.controls("asked").endswith("x evil()")


@linux_only
def test_a_killed_call_is_not_completed_past_a_guard(dsh, notes, kept):
    (last := notes.with_name("z.txt")).write_text(NOTES)
    read(dsh, "notes.txt", KEPT, "z.txt")
    call = edit("notes.txt", BETA, {**BETA, "file_path": KEPT}, {**BETA, "file_path": "z.txt"})
    with dsh.held("write", kept, lambda: dsh.batch([call])):
        dsh.kill_worker()
    with dsh.under("rule", "deny", "z.txt", ["edit"]):
        assert "cannot be finished from here" in dsh.batch([READ])[0].text and last.read_text() == NOTES
    assert "has now been completed" in dsh.batch([READ])[0].text and last.read_text() == EDITED


def test_a_hook_after_hashline_edit_is_heard(dsh, kept):
    call = by_revision(dsh, KEPT)
    with dsh.under("rule", "block", "kept/", ["edit"]):
        assert json.loads(dsh.batch([call])[0].text)["note"] == "by our rule"


def test_dshs_reminder_still_notices_a_loop(dsh, notes):
    dsh.batch([READ, failing := edit("notes.txt", replace("7#ZZ", "x"))])
    assert "repeat" not in json.dumps(dsh.request().body["messages"]).lower()
    dsh.batch([failing] * 5)
    assert "repeat" in json.dumps(dsh.request().body["messages"]).lower()
