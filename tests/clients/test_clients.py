"""Each real client, after nothing but `hashline install`."""

import json
import re

import pytest

from hashline_tools import Session

from ..support.workspace import op, replace
from .agents import AGENTS, FROZEN, PRIVATE, put
from .desk import FILES, SECRET
from .formats import LAST_WORD

DENIED = "FS_SANDBOX_DENIED"


def only(*names):
    return pytest.mark.parametrize("desk", names, indirect=True)


def anchors(result):
    """Some clients wrap a result in JSON."""
    return {int(number): f"{number}#{name}" for number, name in re.findall(r"(?:^|\n|\\n)(\d+)#([A-Z]+):", result)}


def send_change(talk):
    line = anchors(talk.call("read", file_path="app.py"))[2]
    talk.send("edit", file_path="app.py", edits=[replace(line, "    return 'new'")])


def change_answer(talk):
    send_change(talk)
    return talk.result()


def assert_whole_page(talk, name):
    page = talk.call("read", file_path=name)
    last = int(re.search(r"Showing lines 1-(\d+)", page)[1])
    assert list(anchors(page)) == list(range(1, last + 1)) and "</content>" in page
    return last


def test_a_working_session(desk):
    desk.agent.ban_files()
    desk.install()
    assert "set up for this project" in desk.run(["hashline", "doctor"])
    desk.slow_the_server_down()
    with desk.conversation(*desk.agent.approving) as talk:
        assert all(map(talk.offers, ["read", "edit", "grep"]))
        for guidance in Session().instructions.split("\n"):
            assert json.dumps(guidance)[1:-1] in json.dumps(talk.first)

        assert "has been updated" in change_answer(talk)
        assert desk.text("app.py") == "def answer():\n    return 'new'\n"
        talk.call("edit", file_path="lib/made.py", edits=[op("create_file", lines=["made = 1"])])
        assert desk.text("lib/made.py") == "made = 1\n"

        line = anchors(talk.call("grep", pattern="def answer"))[1]
        put(desk.project / "app.py", desk.text("app.py") + "\n\nanswer()\n")
        refusal = talk.call("edit", file_path="app.py", edits=[replace(line, "def answer(*_):")])
        assert "def answer():" in desk.text("app.py")
        talk.call("edit", file_path="app.py", edits=[op("confirm", id=re.search(r"confirm\W+id\W+(\w+)", refusal)[1])])
        assert desk.text("app.py") == "def answer(*_):\n    return 'new'\n\n\nanswer()\n"

        assert assert_whole_page(talk, "wide.py") > 300 and assert_whole_page(talk, "tall.txt") > 900

        for name in ".env", *desk.agent.bans:
            assert DENIED in talk.call("edit", file_path=name, edits=[op("append", lines=["more"])])
            assert desk.text(name) == FILES[name]
            assert (DENIED in talk.call("read", file_path=name)) == (name != FROZEN)
        assert (SECRET in talk.call("grep", pattern="hunter")) == (PRIVATE not in desk.agent.bans)
        assert f"PASSWORD={SECRET}" not in json.dumps(talk.last) and "_opencode" not in json.dumps(talk.last)


@only(*(name for name, agent in AGENTS.items() if agent.planning))
def test_plan_mode_stops_even_an_approved_edit(desk):
    desk.install()
    with desk.conversation(*desk.agent.planning, *desk.agent.approving) as talk:
        change_answer(talk)
    assert desk.text("app.py") == FILES["app.py"]


@only(*(name for name, agent in AGENTS.items() if agent.approving))
def test_an_edit_needs_approval_and_a_read_does_not(desk):
    desk.install()
    with desk.conversation() as talk:
        change_answer(talk)
    assert desk.text("app.py") == FILES["app.py"]


@only("opencode1", "opencode2")
@pytest.mark.parametrize("effect", ["ask", "deny"])
def test_an_agent_of_the_users_keeps_its_edit_permission(desk, effect):
    put(
        desk.project / ".opencode/agents/careful.md",
        f"---\nmode: primary\npermission:\n  edit: {effect}\n---\nReview.\n",
    )
    put(desk.project / "opencode.json", {"default_agent": "careful"})
    desk.install()
    with desk.conversation(on_screen=effect == "ask") as talk:
        send_change(talk)
        if effect == "ask":
            assert talk.screen.shows("Allow once") and desk.text("app.py") == FILES["app.py"]
            talk.screen.answer("Allow once", "Enter")
        talk.result()
    assert ("'new'" in desk.text("app.py")) == (effect == "ask")


@only("claude")
@pytest.mark.parametrize("kind, may_edit", [("Explore", False), ("general-purpose", True)])
def test_a_subagent_that_only_reads_cannot_edit(desk, kind, may_edit):
    desk.install()
    with desk.conversation(*desk.agent.approving) as talk:
        talk.model.call(
            "Agent",
            {"description": "look", "prompt": "look", "subagent_type": kind, "run_in_background": False},
            starts_anew=True,
        )
        talk.result()
        assert ("only reads" in change_answer(talk)) != may_edit
    assert ("'new'" in desk.text("app.py")) == may_edit


@only("gemini")
def test_the_users_own_policies_still_hold(desk):
    desk.agent.ban_files()
    desk.install()
    with desk.conversation("--approval-mode", "yolo") as talk:
        assert "write_file" in talk.tools and "run_shell_command" not in talk.tools


def test_replace_for_all_projects(desk):
    desk.install("--user", "--replace")
    is_codex = desk.agent.client == "codex"
    trusting = ["--dangerously-bypass-hook-trust"] * is_codex  # a user answers its question once
    with desk.conversation(*desk.agent.approving, *desk.agent.accepting_edits, *trusting) as talk:
        assert not desk.agent.editors & talk.tools
        if is_codex:
            patch = "*** Begin Patch\n*** Add File: patched.txt\n+text\n*** End Patch\n"
            talk.model.call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")
            assert "turned off" in talk.result()
            assert not (desk.project / "patched.txt").exists()
        assert "has been updated" in change_answer(talk)
    desk.run(["hashline", "uninstall", desk.agent.client, "--user"])
    with desk.conversation(*desk.agent.accepting_edits) as talk:
        assert desk.agent.editors <= talk.tools and "hashline" not in " ".join(talk.tools)


@only("codex")
def test_a_model_that_codex_does_not_know_gets_a_whole_page(desk):
    desk.install()
    with desk.conversation("--model", "local-coder") as talk:
        assert assert_whole_page(talk, "wide.py") > 100


def test_at_a_terminal_the_tools_come_first_and_the_user_sees_a_diff(desk):
    desk.install()
    desk.commit()
    desk.slow_the_server_down()
    with desk.conversation(*desk.agent.approving, on_screen=True) as talk:
        assert talk.offers("edit")
        line = anchors(talk.call("grep", pattern="^setting_77 "))[77]
        talk.call("edit", file_path="wide.py", edits=[replace(line, "changed = True")])
        talk.model.finish()
        assert talk.screen.shows(LAST_WORD)
        for step in desk.agent.diff_keys:
            talk.screen.answer(*step)
        # Only a diff has the lines this far from the change.
        assert talk.screen.shows("setting_74 =", "setting_77 =", "changed = True")
