"""Who gets the tools: profiles, presets, subagents, resumed and restricted sessions."""

import pytest

from ..support.dsh import Dsh, plugin
from ..support.scripted_model import tool_use
from .helpers import ALL_FIVE, EDIT, EDITED, GUESSED, NOTES, READ, ControlledDsh, Web, headless, ours, told

STOCK = {"write", "glob", "read_image", "bash"}
DELEGATE = ("subagent", {"description": "Edit the notes", "prompt": "go"})


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with Web(tmp_path_factory.mktemp("web"), [plugin(grep=True, protocol="both")]) as web:
        yield web


@pytest.fixture(scope="module")
def web_with_preset(tmp_path_factory):
    with Web(tmp_path_factory.mktemp("web"), [plugin(preset=True, grep=True, protocol="both")]) as web:
        yield web


def test_sdk(dsh):
    request = dsh.request()
    assert ours(request) == ALL_FIVE and request.tools.keys() >= STOCK
    for name, tool in request.tools.items():
        if name in ALL_FIVE:
            assert ("sandbox_permissions" in tool["input_schema"]["properties"]) == name.endswith("edit")


def test_headless_with_the_default_settings(tmp_path, scratch, notes):
    request, stderr = headless(tmp_path, scratch, [plugin()], [READ, EDIT])
    assert ours(request) == {"read", "edit"} and request.tools.keys() >= {*STOCK, "grep"}
    assert notes.read_text() == EDITED and "hashline" not in stderr.lower()


def test_web(web, tmp_path, notes):
    session = web.controls("create", str(tmp_path))
    request = web.turn(session, [READ, EDIT])
    assert ours(request) == ALL_FIVE and request.tools.keys() >= STOCK
    assert notes.read_text() == EDITED
    assert web.controls("changedFiles", session) == ["notes.txt"]


def test_the_changed_files_include_what_dsh_could_not_write_itself(web, tmp_path, notes):
    (tmp_path / "wide.txt").write_text(NOTES, encoding="utf-16")
    (tmp_path / "gone.txt").write_text(NOTES)
    session = web.controls("create", str(tmp_path), "standard")
    ops = [
        {"op": "rename_file", "to_file": "moved.txt"},
        {"op": "create_file", "file_path": "new.txt", "lines": ["new"]},
        {"op": "delete_file", "file_path": "gone.txt"},
        {"op": "append", "file_path": "wide.txt", "lines": ["more"]},
    ]
    reads = [("read", {"file_path": name}) for name in ("wide.txt", "gone.txt")]
    web.turn(session, [*reads, ("edit", {"file_path": "notes.txt", "edits": ops})])
    assert sorted(web.controls("changedFiles", session)) == [
        "gone.txt",
        "moved.txt",
        "new.txt",
        "notes.txt",
        "wide.txt",
    ]


def test_a_preset_with_no_file_tools_gains_none(web, tmp_path):
    request = web.turn(web.controls("create", str(tmp_path), "minimal"))
    assert "bash" in request.tools and not ALL_FIVE & request.tools.keys()


@pytest.mark.parametrize(
    ("first", "then", "tools"), [("minimal", "standard", ALL_FIVE), ("standard", "minimal", set())]
)
def test_a_switch_of_preset(web, tmp_path, first, then, tools):
    session = web.controls("create", str(tmp_path), first)
    web.controls("select", session, then)
    assert ours(web.turn(session)) == tools


def test_the_hashline_preset_is_standard_with_our_tools(web_with_preset, tmp_path, notes):
    web = web_with_preset
    [listed] = [preset for preset in web.controls("presets") if preset["id"] == "hashline"]
    assert listed["name"] == "Hashline" and "broken" not in listed
    chosen = web.turn(web.controls("create", str(tmp_path), "hashline"), [READ, EDIT])
    assert ours(chosen) == ALL_FIVE and notes.read_text() == EDITED
    standard = web.turn(web.controls("create", str(tmp_path)), [READ])
    assert ours(standard) == set() and "2: BETA" in told(standard)[0]
    assert chosen.tools.keys() == {*standard.tools, "hashline_read", "hashline_edit"}


def test_a_switch_to_our_preset_reaches_subagents(web_with_preset, tmp_path):
    web = web_with_preset
    session = web.controls("create", str(tmp_path))
    web.controls("select", session, "hashline")
    web.model.requests.clear()
    web.turn(session, [DELEGATE])
    assert len({request.session for request in web.model.requests}) == 2
    assert all(ours(request) == ALL_FIVE for request in web.model.requests)


def test_a_switch_from_our_preset(web_with_preset, tmp_path):
    session = web_with_preset.controls("create", str(tmp_path), "hashline")
    web_with_preset.controls("select", session, "standard")
    assert ours(web_with_preset.turn(session)) == set()


def test_a_profile_with_no_presets_keeps_its_tools_and_says_why(tmp_path, scratch):
    request, stderr = headless(tmp_path, scratch, [plugin(preset=True, protocol="both")])
    assert ours(request) == set() and {"read", "edit"} <= request.tools.keys()
    assert "install without --preset" in stderr


def test_a_subagent_has_the_tools_and_its_own_ledger(dsh, notes):
    dsh.batch([READ])
    dsh.model.strangers.extend([tool_use(*call)] for call in (GUESSED, READ, EDIT))
    dsh.batch([DELEGATE])
    dsh.controls("settle", dsh.session.id)
    child = [request for request in dsh.model.requests if request.session != dsh.session.id][-1]
    assert ours(child) == ALL_FIVE and "[FS_NOT_OBSERVED]" in told(child)[0]
    assert notes.read_text() == EDITED


def test_a_resumed_session_keeps_its_anchors(tmp_path, home, scratch, notes):
    options = {"home": home, "env": {"HASHLINE_STATE_DIR": str(scratch)}}
    with Dsh(tmp_path, [plugin()], **options) as first:
        first.batch([READ])
    with Dsh(tmp_path, [plugin()], **options) as second:
        second.session = second.harness.resume_session(first.session.id)
        assert ours(request := second.request()) == {"read", "edit"}
        assert "replace_hits" not in str(request.tools["edit"])  # without our grep there is no search id
        second.batch([EDIT])
    assert notes.read_text() == EDITED


def test_an_agent_with_no_edit_tool_gains_none(tmp_path, notes):
    no_edit = [{"id": "tool-fs", "config": {"edit": False, "write": False}}]
    with Dsh(tmp_path, [no_edit, plugin(grep=True, protocol="both")]) as dsh:
        assert ours(dsh.request()) == {"read", "grep", "hashline_read"}
        assert dsh.batch([READ, EDIT])[1].code == "UNKNOWN_TOOL" and notes.read_text() == NOTES


@pytest.mark.parametrize(
    ("restriction", "left"),
    [({"deny": ["edit"]}, {"read", "grep", "hashline_read"}), ({"allow": ["read"]}, {"read"})],
)
def test_a_later_restriction_takes_our_tools_too(dsh, notes, restriction, left):
    dsh.batch([READ])
    dsh.controls("restrict", dsh.session.id, restriction)
    assert ours(dsh.request()) == left
    assert dsh.batch([EDIT])[0].code == "UNKNOWN_TOOL" and notes.read_text() == NOTES
    dsh.controls("undo")
    assert ours(dsh.request()) == ALL_FIVE


def test_unloading_the_plugin_gives_the_stock_tools_back(tmp_path, notes):
    with ControlledDsh(tmp_path, [plugin(protocol="both")]) as dsh:
        assert "2#YB:beta" in dsh.batch([READ])[0].text
        dsh.controls("unload", "hashline")
        assert ours(dsh.request()) == set() and "2: beta" in dsh.batch([READ])[0].text
