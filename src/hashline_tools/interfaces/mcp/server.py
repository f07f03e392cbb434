"""`hashline mcp`: one session on standard input and output. Only this package imports the MCP SDK."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ... import __version__
from ...session import no_such_tool
from ...tools.tool import tool_named
from ...workspace import signals
from ...workspace.host import Cancel
from ..clients.bans import codex_sandbox
from ..clients.known import announced_as
from ..clients.record import READY, SERVER_NAME, Client
from .calls import Calls
from .roots import Roots

Context = ServerRequestContext[Any]


class _Server(Server[Any]):
    def get_capabilities(self, *arguments: Any, **options: Any) -> types.ServerCapabilities:
        """The SDK has no other way to add one to `server/discover`."""
        capabilities = super().get_capabilities(*arguments, **options)
        return capabilities.model_copy(update={"experimental": {codex_sandbox.CAPABILITY: {}}})


def serve(calls: Calls) -> None:
    session, roots = calls.session, Roots()

    async def list_tools(context: Context, request: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_tool, calls.definitions(_client(context)))))

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if call.name == READY and calls.is_installed_for(_client(context)):
            return types.CallToolResult(content=[types.TextContent(type="text", text="{}")])
        if call.name not in session.tool_names:
            raise MCPError(types.INVALID_PARAMS, no_such_tool(call.name, session.tool_names).message)
        directories = [] if session.config.root else await roots.of(context, call)
        if isinstance(directories, types.InputRequiredResult):
            return directories
        request, cancel = (call.name, call.arguments or {}, context.meta or {}), Cancel()
        try:
            result, data = await asyncio.to_thread(calls.run, _client(context), *request, directories, cancel)
        except asyncio.CancelledError:
            cancel.request()
            raise
        text = types.TextContent(type="text", text=result.text)
        return types.CallToolResult(content=[text], structured_content=data, is_error=result.is_error)

    server = _Server(
        SERVER_NAME,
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


def _client(context: Context) -> Client | None:
    hello = context.session.client_params
    return announced_as(hello.client_info.name) if hello else None


def _tool(definition: dict[str, Any]) -> types.Tool:
    writes = tool_named(definition["name"]).writes
    hints = types.ToolAnnotations(
        read_only_hint=not writes, destructive_hint=writes, idempotent_hint=not writes, open_world_hint=False
    )
    # Claude Code otherwise hides a server's tools until the model searches for them.
    return types.Tool(**definition, annotations=hints, _meta={"anthropic/alwaysLoad": True})
