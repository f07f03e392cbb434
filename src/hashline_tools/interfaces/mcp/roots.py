"""The directories that a client says it works in."""

import asyncio
import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from ...errors import Code, HashlineError
from ...hosts.local import LocalHost
from ...hosts.paths import is_inside
from ...workspace.access import Ban
from ...workspace.host import Cancel
from ..clients.record import is_project

_KEY = "roots"
_FIRST_WITHOUT_REQUESTS = "2026-07-28"
_PATIENCE_SECONDS = 5


class Roots:
    """They are asked for at each call: the protocol no longer tells of a change."""

    def __init__(self) -> None:
        self._last: list[str] = []
        self._is_mute = False

    async def of(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> list[str] | types.InputRequiredResult:
        capabilities = context.session.client_capabilities
        if not capabilities or capabilities.roots is None or self._is_mute:
            return self._last
        answer: object = (call.input_responses or {}).get(_KEY)
        if context.protocol_version < _FIRST_WITHOUT_REQUESTS:
            answer = await self._request(context)
        elif call.request_state != _KEY and answer is None:
            return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()}, request_state=_KEY)
        if isinstance(answer, types.ListRootsResult):
            self._last = [_directory(str(root.uri)) for root in answer.roots]
        return self._last

    async def _request(self, context: ServerRequestContext[Any]) -> types.ListRootsResult | None:
        try:
            request = context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
            return await asyncio.wait_for(request, _PATIENCE_SECONDS)
        except TimeoutError:
            self._is_mute = not self._last
        except (MCPError, ValueError):
            pass
        return None


def confined_to(roots: Sequence[str], cancel: Cancel) -> tuple[LocalHost, list[Ban]]:
    """Or to the working directory, if the client names no project on this machine."""
    here = os.path.realpath(os.curdir)
    if not (roots := list(filter(is_project, roots)) or [here] * is_project(here)):
        message = f"{here} is not a project. Ask the user to start in one, or to pass --root to hashline mcp."
        raise HashlineError(Code.SANDBOX_DENIED, message)
    directory = here if any(is_inside(here, root) for root in roots) else roots[0]
    roots = [root for root in roots if os.path.splitdrive(root)[0].lower() == os.path.splitdrive(directory)[0].lower()]
    outside = Ban(
        lambda path: (
            not any(is_inside(os.path.realpath(os.path.dirname(path)), root) or path == root for root in roots)
        ),
        f"is outside the roots, {', '.join(roots)}.",
    )
    return LocalHost(directory, os.path.commonpath(roots), cancel), [outside] * (len(roots) > 1)


def _directory(uri: str) -> str:
    parts = urlsplit(uri)
    server = f"//{parts.netloc}" * (parts.netloc not in ("", "localhost"))
    return os.path.realpath(url2pathname(server + parts.path))
