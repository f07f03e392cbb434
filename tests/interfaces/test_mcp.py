"""`hashline mcp`, driven by the SDK's own client."""

import asyncio
import json
import os
import signal
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from ..support.workspace import HASHLINE, anchor_of, locked, numbered, op, replace, rows, run_command


def connected(conversation, directory, *flags):
    async def run():
        async with Client(StdioServerParameters(command=HASHLINE, args=["mcp", *flags], cwd=directory)) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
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
        assert (await call("hashline_read", path="f.txt")).startswith("[INVALID_ARGS]")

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
    environment = {**os.environ, "HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    status, output, errors = run_command(tmp_path if at_home else tmp_path.anchor, "mcp", env=environment)
    assert (status, output) == (2, "") and "--root" in errors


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
