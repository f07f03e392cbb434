"""`hashline install`, `uninstall` and `doctor`, on files as people keep them. tests/clients runs the clients."""

import json
import os
import shutil
import tomllib

import pytest

from hashline_tools.interfaces.cli import main
from hashline_tools.interfaces.clients.known import CLIENTS
from hashline_tools.interfaces.clients.setup.json_file import Document

from ..support.workspace import HASHLINE

QWEN, CODEX = ".qwen/settings.json", ".codex/config.toml"
JSON_FILES = [
    "",
    "\n",
    "{}",
    "// only a comment\n",
    "{\n}\n",
    "{ /* nothing yet */ }",
    "{ // nothing yet\n}",
    '{"env":{"QWEN_CODE_LEGACY_MCP_BLOCKING":"1"},"permissions":{"deny":["Edit"]}}',
    '\ufeff{\r\n\t"名": "值 // not a comment", // 注释, }\r\n\t"hooks": {"PreToolUse": [{"matcher": "x"},],},\r\n}\r\n',
    '{\n    "permissions": {\n        "allow": [],\n        "deny": [ ]\n    },\n    "mcpServers": {\n    }\n}',
    '{\n  "mcpServers": {\n    "other": {"command": "x"} /* a, */ // b\n    // c\n  } }\n// the end',
    '{"permissions": {"allow": ["a"]}, "permissions": {"allow": ["mcp__hashline__read"]}, "n": 1.50e3}',
]
TOML_FILES = [
    "",
    "\n\n",
    "\ufeff",
    'model = "x" # no final newline',
    '\ufeff# mine\r\nmodel = "x"\r\n\r\n[mcp_servers.other]\r\ncommand = "y"\r\n\r\n',
    'notes = """\n[a]\n"""\nlist = [\n  [1],\n  [2]\n]\n[mcp_servers]\nother.command = "y"\n',
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in "home", "project":
        (tmp_path / name).mkdir()
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in "CLAUDE_CONFIG_DIR CODEX_HOME XDG_CONFIG_HOME GEMINI_CLI_HOME QWEN_HOME PI_CODING_AGENT_DIR".split():  # noqa: SIM905
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("DSH_HOME", raising=False)
    monkeypatch.setenv("PATH", os.path.dirname(HASHLINE))
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def hashline(capsys):
    def run(*arguments, status=0):
        found = main(list(arguments))
        output = "".join(capsys.readouterr())
        assert found == status, output
        return output

    return run


def tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def put(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("scope", [[], ["--user"]])
@pytest.mark.parametrize("client", CLIENTS)
def test_it_says_what_it_wrote_is_repeatable_and_leaves_no_trace(hashline, tmp_path, client, scope):
    before, replacing = tree(tmp_path), ["--replace"] * (client != "cursor")
    said = hashline("install", client, *scope)
    plain = tree(tmp_path)
    written = {path for path, data in plain.items() if data}
    assert written and all(f"Created {path}\n" in said for path in written)
    assert {path.relative_to(tmp_path).parts[0] for path in written} == {"home" if scope else "project"}
    assert "already" in hashline("install", client, *scope) and tree(tmp_path) == plain
    hashline("install", client, *scope, *replacing, "--protocol", "both")
    assert tree(tmp_path) != plain and "Hashline is in it" in hashline("install")
    hashline("install", client, *scope)
    assert tree(tmp_path) == plain
    hashline("install", client, *scope, *replacing)
    hashline("uninstall", client, *scope)
    assert tree(tmp_path) == before
    assert "Nothing to remove" in hashline("uninstall", client, *scope)


@pytest.mark.parametrize("text", JSON_FILES)
def test_a_json_file_keeps_every_byte(hashline, project, text):
    path = put(project / QWEN, text)
    hashline("install", "qwen", "--replace")
    installed = path.read_bytes().decode()
    remaining = iter(installed)
    assert all(character in remaining for character in text)
    assert "\r\n" not in text or installed.count("\n") == installed.count("\r\n")
    document = Document(installed)
    assert document.get(["mcpServers", "hashline", "args"])[-4:] == ["mcp", "--client", "qwen", "--replace"]
    assert document.get(["permissions", "deny"])[-2:] == ["Edit", "Write"]
    hashline("uninstall", "qwen")
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize("text", TOML_FILES)
def test_a_toml_file_keeps_every_byte(hashline, project, text):
    path = put(project / CODEX, text)
    hashline("install", "codex", "--deny", 'a "b"\\c,😀')
    installed = path.read_bytes().decode()
    assert installed.startswith(text)
    assert tomllib.loads(installed.lstrip("\ufeff"))["mcp_servers"]["hashline"]["args"][-1] == '--deny=a "b"\\c,😀'
    hashline("uninstall", "codex")
    assert path.read_bytes().decode() == text


def test_what_is_added_later_stays(hashline, project):
    hashline("install", "codex")
    later = '\n# trusted\n[projects."/a"]\ntrust_level = "trusted"\n'
    ours = 'tool_timeout_sec = 90\n[mcp_servers.hashline.env]\nA = "1"\n'
    path = put(project / CODEX, (project / CODEX).read_text() + ours + later)
    hashline("install", "codex", "--recover")
    entry = tomllib.loads(path.read_text())["mcp_servers"]["hashline"]
    assert (entry["tool_timeout_sec"], entry["env"], entry["args"][-1]) == (90, {"A": "1"}, "--recover")
    hashline("uninstall", "codex")
    assert path.read_text() == later[1:]

    hashline("install", "claude")
    settings = json.loads((path := project / ".claude/settings.json").read_text())
    settings["permissions"]["allow"].append("Bash(ls)")
    (group,) = settings["hooks"]["PostToolUse"]
    group["hooks"].append(mine := {"type": "command", "command": "ruff format"})
    put(path, json.dumps(settings))
    assert "already" in hashline("install", "claude")
    hashline("uninstall", "claude")
    hooks = {"PostToolUse": [{**group, "hooks": [mine]}]}
    assert json.loads(path.read_text()) == {"permissions": {"allow": ["Bash(ls)"]}, "hooks": hooks}


def test_an_empty_directory_of_the_users_stays(hashline, tmp_path, monkeypatch):
    (moved := tmp_path / "settings").mkdir()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(moved))
    assert str(moved) in hashline("install", "opencode", "--user")
    hashline("uninstall", "opencode", "--user")
    assert list(moved.iterdir()) == []


def test_a_teammate_can_uninstall(hashline, project):
    path = put(project / QWEN, '{\n  "theme": "dark"\n}\n')
    hashline("install", "qwen")
    shutil.rmtree(os.environ["HASHLINE_STATE_DIR"])
    hashline("uninstall", "qwen")
    assert path.read_text() == '{\n  "theme": "dark"\n}\n'


def test_a_symlinked_file_stays_one(hashline, project, tmp_path):
    real = put(tmp_path / "dotfiles/mcp.json", "{}\n")
    (project / ".mcp.json").symlink_to(real)
    hashline("install", "claude")
    assert "hashline" in real.read_text()
    hashline("uninstall", "claude")
    assert (project / ".mcp.json").is_symlink() and real.read_text() == "{}\n"


@pytest.mark.parametrize(
    "client, name, data, cause",
    [
        ("claude", ".claude/settings.json", b'{\n"a": 1\n"b": 2}', "not valid JSON, at line 3"),
        (
            "claude",
            ".claude/settings.json",
            b'{"permissions": {"allow": "x"}}',
            '"permissions.allow" that is not a list',
        ),
        ("claude", ".claude/settings.json", b'{"hooks": null}', '"hooks" that is not an object'),
        ("claude", ".mcp.json", b"[]", "does not hold a JSON object"),
        ("claude", ".mcp.json", "{}".encode("utf-16"), "not UTF-8"),
        ("claude", ".mcp.json", b'{"mcpServers": {"hashline": {"command": "mine"}}}', "did not write"),
        ("pi", ".pi/extensions/hashline.js", b"export default () => {};", "did not write"),
        ("gemini", ".gemini/hashline.toml", b"# mine", "not from this command"),
        ("codex", CODEX, b"a = \n", "not valid TOML"),
        ("codex", CODEX, b'mcp_servers = { other = { command = "x" } }', "under a header"),
    ],
)
def test_a_file_that_cannot_take_it_is_named_and_nothing_is_written(hashline, project, client, name, data, cause):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_bytes(data)
    before = tree(project)
    said = hashline("install", client, status=1)
    assert cause in said and said.count(str(project / name)) == said.count("Nothing was written") == 1
    main(["uninstall", client])
    assert tree(project) == before


def test_other_refusals(hashline, tmp_path, monkeypatch):
    assert "Leave out --replace" in hashline("install", "cursor", "--replace", status=1)
    assert "for a variable" in hashline("install", "claude", "--deny", "${HOME}/a", status=1)
    assert "choose from" in hashline("install", "emacs", status=2)
    monkeypatch.chdir(tmp_path / "home")
    assert "--user" in hashline("install", "claude", status=1)
    hashline("install", "codex", "--user")
    assert "--user" in hashline("uninstall", "codex", status=1) and (tmp_path / "home" / CODEX).exists()


def test_the_list_and_the_doctor(hashline, project, tmp_path):
    assert "No client was found" in hashline("install")
    (tmp_path / "home/.claude").mkdir()
    assert "Claude Code: Hashline is not in it" in hashline("install")
    assert "note Claude Code: Hashline is not set up" in hashline("doctor")
    hashline("install", "claude", "--replace")
    assert "ok   Claude Code: set up for this project" in hashline("doctor")
    servers = (project / ".mcp.json").read_text()
    for old, new, cause in [
        ('"mcp",', '"mcp", "--hash-length=9",', "does not start"),
        ('"command": "', '"command": "gone', "not there"),
        ('"mcp",', '"mcp"', "not valid JSON"),
    ]:
        put(project / ".mcp.json", servers.replace(old, new))
        assert cause in hashline("doctor", status=1)
    put(project / ".mcp.json", servers)
    (project / ".claude/settings.json").unlink()
    assert "incomplete or out of date. Run: hashline install claude --replace" in hashline("doctor", status=1)


def test_uninstall_leaves_what_the_user_wrote_with_our_name_in_it(hashline, project):
    hook = {"hooks": [{"type": "command", "command": "~/bin/hashline-audit --tool diff"}]}
    own = {"permissions": {"allow": ["mcp__hashline__read"]}, "hooks": {"PostToolUse": [hook]}}
    put(project / ".claude/settings.json", json.dumps(own))
    before = tree(project)
    assert "Nothing to remove" in hashline("uninstall", "claude")
    hashline("install", "claude")
    hashline("uninstall", "claude")
    assert tree(project) == before


def test_a_set_up_whose_entry_was_removed_is_noticed_and_taken_out(hashline, project):
    hashline("install", "claude", "--replace")
    (project / ".mcp.json").unlink()
    assert "Run: hashline uninstall claude" in hashline("doctor", status=1)
    hashline("uninstall", "claude")
    assert not tree(project)


def test_the_doctors_advice_keeps_the_flags(hashline, project):
    hashline("install", "claude", "--replace", "--deny", "secrets,private/")
    (project / ".claude/settings.json").unlink()
    assert "Run: hashline install claude --replace --deny=secrets,private/" in hashline("doctor", status=1).replace(
        '"', ""
    )


def test_a_new_install_keeps_the_users_own_changes_to_the_entry(hashline, project):
    hashline("install", "codex")
    text = (project / CODEX).read_text().replace('"approve"', '"prompt" # ask me') + "startup_timeout_sec = 30 # slow\n"
    put(project / CODEX, text)
    assert "FAIL" not in hashline("doctor")
    hashline("install", "codex", "--recover")
    assert (project / CODEX).read_bytes().decode() == text.replace('"codex"]', '"codex", "--recover"]')


def test_a_projects_link_to_the_settings_of_all_projects_is_refused(hashline, project):
    shared = put(project.parent / "home/.claude/settings.json", "{}")
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").symlink_to(shared)
    assert "holds for all projects" in hashline("install", "claude", status=1) and shared.read_text() == "{}"


def test_a_directory_or_endless_nesting_in_place_of_settings_is_named(hashline, project):
    (project / ".mcp.json").mkdir()
    assert ".mcp.json" in hashline("install", "claude", status=1) and ".mcp.json" in hashline("doctor")
    put(project / QWEN, "[" * 5000)
    assert "nested too deeply" in hashline("install", "qwen", status=1)
