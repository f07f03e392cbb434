"""`hashline mcp`: one session on standard input and output. Nothing else imports the MCP SDK."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ... import __version__
from ...session import Session, ToolResult, no_such_tool
from ...tools.tool import tool_named
from ...workspace import signals
from ...workspace.host import Cancel


def serve(session: Session) -> None:
    listing = types.ListToolsResult(tools=[_tool(definition) for definition in session.tools()])

    async def list_tools(context: ServerRequestContext[Any], request: object) -> types.ListToolsResult:
        return listing

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        result = await _call(session, call.name, call.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=result.text)], is_error=result.is_error
        )

    server = Server(
        "hashline",
        version=__version__,
        instructions=session.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        # A thread for each call, so that calls which wait for one file delay no others.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(sys.maxsize))
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with signals.watching():
        asyncio.run(run())


async def _call(session: Session, name: str, arguments: object) -> ToolResult:
    if name not in session.tool_names:
        return ToolResult.refused(no_such_tool(name, session.tool_names))
    cancel = Cancel()
    try:
        return await asyncio.to_thread(session.call, name, arguments, cancel=cancel)
    except asyncio.CancelledError:
        cancel.request()
        raise


def _tool(definition: dict[str, Any]) -> types.Tool:
    writes = tool_named(definition["name"]).writes
    hints = types.ToolAnnotations(
        read_only_hint=not writes, destructive_hint=writes, idempotent_hint=not writes, open_world_hint=False
    )
    # Claude Code otherwise hides a server's tools until the model searches for them.
    return types.Tool(**definition, annotations=hints, _meta={"anthropic/alwaysLoad": True})
