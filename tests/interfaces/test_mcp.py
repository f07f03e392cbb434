"""`hashline mcp`, driven by the SDK's own client."""

import asyncio
import json
import os
import signal
import subprocess

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from ..support.systems import posix_only
from ..support.workspace import HASHLINE, anchor_of, locked, numbered, op, replace, rows, run_command

DENIED = "[FS_SANDBOX_DENIED]"


def connected(conversation, directory, *flags, name="test", env=None, **options):
    async def run():
        server = StdioServerParameters(
            command=HASHLINE, args=["mcp", *flags], cwd=directory, env={**os.environ, **(env or {})}
        )
        async with Client(server, client_info=types.Implementation(name=name, version="1"), **options) as client:

            async def call(name, meta=None, **arguments):
                result = await client.call_tool(name, arguments, meta=meta)
                (content,) = result.content
                assert bool(result.is_error) == content.text.startswith("[")
                return content.text

            await conversation(client, call)

    asyncio.run(run())


def test_tools_hints_instructions_slips_and_the_root(tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "f.txt").write_bytes(b"a\r\nb\r\n")
    (tmp_path / "secret.txt").write_text("secret\n")

    async def conversation(client, call):
        tools = (await client.list_tools()).tools
        hints = {tool.name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint) for tool in tools}
        assert hints == {"read": (True, False), "edit": (False, True), "grep": (True, False)}
        assert "anchor" in client.instructions
        edits = json.dumps(op("replace", anchor_of(await call("grep", pattern="b"), "b").lower(), lines="B"))
        assert "1 edit(s) applied" in await call("edit", path="f.txt", edits=edits)
        assert (await call("edit", path="f.txt", edits=edits)).startswith("[HASHLINE_STALE_ANCHOR]")
        assert [text for _, text in rows(await call("read", file_path="f.txt", offset="2"))] == ["B"]
        assert (await call("read", file_path="../secret.txt")).startswith("[FS_SANDBOX_DENIED]")
        with pytest.raises(MCPError, match="The tools are read, edit, grep") as unknown:
            await call("hashline_read", path="f.txt")
        assert unknown.value.code == types.INVALID_PARAMS

    connected(conversation, tmp_path, "--root", "root")
    assert (root / "f.txt").read_bytes() == b"a\r\nB\r\n"


def test_settings_and_concurrent_calls(tmp_path):
    (tmp_path / "f.txt").write_text(numbered(40))

    async def conversation(client, call):
        assert len((await client.list_tools()).tools) == 5
        assert json.loads(await call("hashline_read", path="f.txt"))["totalLines"] == 40
        page = rows(await call("read", file_path="f.txt"))
        assert len(page[0][0]) == len("1#ZZZ")
        await asyncio.gather(*(call("edit", file_path="f.txt", edits=[replace(at, text, "+")]) for at, text in page))

    connected(conversation, tmp_path, "--protocol", "both", "--recover", "--hash-length", "3")
    assert (tmp_path / "f.txt").read_text() == numbered(40, "line {}\n+")


def test_a_cancelled_edit_stops_waiting_and_writes_nothing(tmp_path):
    (tmp_path / "f.txt").write_text("a\n")

    async def conversation(client, call):
        page = await call("read", file_path="f.txt")
        with locked(tmp_path / "f.txt"):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(call("edit", file_path="f.txt", edits=[op("append", lines="b")]), 0.5)
            # The edit held the session, so this returns only once it has given up.
            assert await asyncio.wait_for(call("read", file_path="f.txt"), 20) == page

    connected(conversation, tmp_path)
    assert (tmp_path / "f.txt").read_text() == "a\n"


def test_standard_output_holds_only_protocol(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen([HASHLINE, "mcp"], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for message in [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "grep", "arguments": {"pattern": "("}}},
        ]:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            if "id" in message:
                assert json.loads(server.stdout.readline())["id"] == message["id"]
        assert server.communicate(timeout=30)[0] == b""
    assert server.returncode == 0


@pytest.mark.parametrize("at_home", [True, False])
def test_home_and_the_top_are_never_an_implicit_root(tmp_path, at_home):
    (tmp_path / "f.txt").write_text("a\n")

    async def conversation(client, call):
        refusal = await call("read", file_path=str(tmp_path / "f.txt"))
        assert refusal.startswith(DENIED) and "--root" in refusal

    home = dict.fromkeys(["HOME", "USERPROFILE"], str(tmp_path))
    connected(conversation, tmp_path if at_home else tmp_path.anchor, env=home)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")
def test_the_roots_of_the_client_as_they_change(tmp_path, mode):
    one, two, other = places = [tmp_path / name for name in ("第 1", "two%20", "other")]
    for place in places:
        place.mkdir()
        (place / "f.txt").write_text("a\n")
    roots = [one]

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    async def conversation(client, call):
        async def readable():
            return [not (await call("read", file_path=str(place / "f.txt"))).startswith(DENIED) for place in places]

        assert await readable() == [True, False, False]
        roots.append(two)
        assert await readable() == [True, True, False]
        assert (await call("grep", pattern="a", path="..")).startswith(DENIED)
        assert (await call("edit", file_path="../two%20/.git/x", edits=[op("create_file", lines="")])).startswith(
            DENIED
        )
        await call("edit", file_path="f.txt", edits=[op("append", lines="b")])

    connected(conversation, other, mode=mode, list_roots_callback=list_roots)
    assert [(place / "f.txt").read_text() for place in places] == ["a\nb\n", "a\n", "a\n"]


@pytest.mark.parametrize(
    "flags, denied", [([], [".env"]), (["--deny=none"], []), (["--deny=secrets,*.log"], [".env", "a.log"])]
)
def test_secrets_are_denied_by_default(tmp_path, flags, denied):
    names = [".env", ".env.example", "a.log"]
    for name in names:
        (tmp_path / name).write_text("a\n")

    async def conversation(client, call):
        assert [name for name in names if (await call("read", file_path=name)).startswith(DENIED)] == denied

    connected(conversation, tmp_path, *flags)


@pytest.mark.parametrize("flags, size", [([], 20_000), (["--read-max-bytes=30000"], 30_000)])
def test_a_page_fits_the_client_unless_the_user_says_otherwise(tmp_path, flags, size):
    (tmp_path / "f.txt").write_text(numbered(2000, "{} " + "x" * 40))

    async def conversation(client, call):
        assert size * 0.9 < len(await call("read", file_path="f.txt")) <= size

    connected(conversation, tmp_path, *flags, name="pi")


@pytest.mark.parametrize("flags", [[], ["--client=codex"]])
def test_codex_writes_unasked_only_inside_a_sandbox_that_it_has_sent(tmp_path, flags):
    async def conversation(client, call):
        async def creates(name, profile):
            meta = profile and {"codex/sandbox-state-meta": {"permissionProfile": profile}}
            return not (await call("edit", meta, file_path=name, edits=[op("create_file", lines="")])).startswith(
                DENIED
            )

        assert await creates("a", None) == (not flags)
        assert await creates("b", {"type": "disabled"})
        assert not await creates("c", {"type": "of a later version"})

    connected(conversation, tmp_path, *flags, name="codex-mcp-client")


def test_the_rules_of_claude_code_hold_from_the_next_call(tmp_path):
    (project := tmp_path / "[app]").mkdir()
    (settings := project / ".claude/settings.local.json").parent.mkdir()
    (project / "lib").mkdir()
    (project / "lib/f.txt").write_text("a\n")
    allowed = {
        '"deny": ["Bash(rm *)", "Edit"]': (True, True),
        '"deny": ["Edit", "Write"]': (True, False),
        '"deny": ["Edit(/lib/*.txt)"], // a comment\n': (True, False),
        '"deny": ["Edit(/f.txt)"]': (True, True),
        '"ask": ["Read(f.txt)"]': (False, False),
        '"deny": ["Read(~/*/lib/**)"]': (False, False),
        '"deny": ["Read"': (False, False),
    }

    async def conversation(client, call):
        for number, (rules, expected) in enumerate(allowed.items()):
            settings.write_text(f'{{"permissions": {{{rules}}}}}')
            read = await call("read", file_path="lib/f.txt")
            edit = await call("edit", file_path="lib/f.txt", edits=[op("append", lines=str(number))])
            assert (not read.startswith(DENIED), not edit.startswith(DENIED)) == expected, rules
        settings.write_text("{}")
        assert (await call("edit", file_path=str(settings), edits=[op("delete_file")])).startswith(DENIED)

    connected(conversation, project, name="claude-code", env=dict.fromkeys(["HOME", "USERPROFILE"], str(tmp_path)))


def test_a_hook_gets_each_diff_once_and_harmless(tmp_path):
    arguments = {"file_path": "f.txt", "edits": [op("create_file", lines=["\x1b[2Jé", *map(str, range(500))])]}

    async def conversation(client, call):
        await call("edit", **arguments)

    connected(conversation, tmp_path, "--client=claude", name="claude-code")
    event = json.dumps({"tool_input": arguments})
    first, second = (json.loads(run_command(tmp_path, "hook", "diff", stdin=event)[1]) for _ in range(2))
    assert "\n+\\u001b[2Jé\n+0\n" in first["systemMessage"] and first["systemMessage"].endswith("(384 more lines)")
    assert second == {}


@posix_only("signals from one process to another")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_waits_for_the_write_of_another_thread(tmp_path, number):
    files = [tmp_path / f"{index:03}.txt" for index in range(300)]
    for path in files:
        path.write_text("a\n")
    call = {"name": "edit", "arguments": {"edits": [op("append", file_path=path.name, lines="b") for path in files]}}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen([HASHLINE, "mcp"], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for message in [
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": call},
        ]:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
        while files[0].stat().st_size == 2:
            assert server.poll() is None
        server.send_signal(number)
        server.communicate(timeout=30)
    assert server.returncode != 0
    assert {path.read_text() for path in tmp_path.iterdir()} == {"a\nb\n"}
