"""A client's own rules, as the server applies them to a call."""

import json

import pytest

from hashline_tools.interfaces.cli import grammar, main
from hashline_tools.interfaces.clients.known import CLIENTS
from hashline_tools.interfaces.mcp.calls import Calls
from hashline_tools.interfaces.settings import chosen
from hashline_tools.workspace.host import Cancel

from .test_install import project, put  # noqa: F401

pytestmark = pytest.mark.usefixtures("files")
APPEND = {"edits": [{"op": "append", "lines": ["more"]}]}
NO_EDITORS = json.dumps({"permissions": {"deny": ["Edit", "Write"]}})


@pytest.fixture
def files(tmp_path):
    for name in "a.py", "private/plan.txt", "private/b.py", "docs/c.txt", "docs/gen", ".env":
        put(tmp_path / "project" / name, "text\n")


def refusal(client, name, tool="read", flags=(), **arguments):
    """Its text, or None."""
    parsed = grammar.parse(["mcp", "--client", client, *flags])
    calls = Calls(chosen(parsed), client, parsed.replace)
    result, _ = calls.run(CLIENTS[client], tool, {"file_path": name, **arguments}, {}, [], Cancel())
    return result.text if result.is_error else None


def test_no_variable_loosens_an_installed_server(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHLINE_DENY", "none")
    monkeypatch.setenv("HASHLINE_ROOT", str(tmp_path))
    put(tmp_path / "outside.txt", "text\n")
    assert "secrets" in refusal("gemini", ".env") and "outside the root" in refusal("gemini", "../outside.txt")
    assert chosen(grammar.parse(["mcp"])) == {"root": str(tmp_path)}


@pytest.mark.parametrize(
    ("lines", "banned"),
    [
        ("private/\n!*.txt\n", {"private/plan.txt", "private/b.py"}),
        ("private/**\n!private/b.py\n", {"private/plan.txt"}),
        ("*\n!*/\n!*.py\n", {"private/plan.txt", "docs/c.txt", "docs/gen"}),
        ("/tmp/\n/users/\ngen/\n# caf\xe9\n", set()),
    ],
)
def test_an_ignore_file_reads_as_it_does_for_git(tmp_path, lines, banned):
    (tmp_path / "project/.geminiignore").write_bytes(lines.encode("latin-1"))
    names = "a.py", "private/plan.txt", "private/b.py", "docs/c.txt", "docs/gen"
    assert {name for name in names if refusal("gemini", name)} == banned
    assert "[FS_SANDBOX_DENIED]" in refusal("gemini", ".geminiignore", "edit", **APPEND)


def test_an_excepted_directory_does_not_let_its_secrets_through(tmp_path):
    put(tmp_path / "project/docs/.env", "text\n")
    assert "secrets" in refusal("pi", "docs/.env", flags=["--deny", "secrets,!docs/"])


@pytest.mark.parametrize(
    "rule",
    [
        'toolName = "read_file"\nargsPattern = "private"\nmodes = ["default", "yolo"]',
        'toolName = "*"\nargsPattern = "(?<name>private)"',
    ],
)
@pytest.mark.parametrize("name", [".gemini/policies/mine.toml", "elsewhere/for-hashline.toml"])
def test_geminis_policies_hold(tmp_path, rule, name):
    put(tmp_path / "home/.gemini/settings.json", '{"policyPaths": ["~/elsewhere"]}')
    put(tmp_path / "home" / name, f'[[rule]]\ndecision = "deny"\n{rule}\n')
    assert "Gemini policy" in refusal("gemini", "private/plan.txt") and not refusal("gemini", "a.py")


def test_a_gemini_policy_against_its_editors_binds_ours_unless_it_replaces_them(tmp_path):
    (tmp_path / "home/.gemini").mkdir()
    put(
        tmp_path / "home/.gemini/policies/mine.toml",
        '[[rule]]\ndecision = "deny"\ntoolName = ["replace", "write_file"]',
    )
    assert "deny editing" in refusal("gemini", "a.py", "edit", **APPEND)
    assert not refusal("gemini", "a.py", "edit", ["--replace"], **APPEND)


def test_a_wider_root_keeps_the_projects_rules(tmp_path):
    put(tmp_path / "project/.claude/settings.json", '{"permissions": {"deny": ["Read(./private/**)"]}}')
    assert "deny rule" in refusal("claude", "project/private/plan.txt", flags=["--root", str(tmp_path)])


def test_replace_lifts_only_the_denial_that_it_wrote(tmp_path):
    main(["install", "claude", "--user", "--replace"])
    main(["install", "claude"])
    assert not refusal("claude", "a.py", "edit", **APPEND)
    main(["uninstall", "claude", "--user"])
    main(["install", "claude", "--replace"])
    put(tmp_path / "home/.claude/settings.json", NO_EDITORS)
    assert "hashline install claude --replace --user" in refusal("claude", "a.py", "edit", ["--replace"], **APPEND)
