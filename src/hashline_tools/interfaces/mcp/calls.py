"""One session's calls, fitted to the client that makes them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ...config import Config
from ...errors import HashlineError
from ...session import Session, ToolResult
from ...tools.tool import tool_named
from ...workspace.access import SECRETS
from ...workspace.host import Cancel
from ..clients import diffs
from ..clients.bans.opencode_rules import ARGUMENT
from ..clients.record import Call, Client, Hook, is_project
from .roots import confined_to


class Calls:
    def __init__(self, chosen: Mapping[str, Any], installed_for: str | None, replaces: bool) -> None:
        """`chosen` are the settings that the user gave, which outrank what suits the client."""
        self.session = Session(config=Config(**chosen))
        self._chosen, self._installed_for, self._replaces = chosen, installed_for, replaces
        if installed_for:
            diffs.discard_old()

    def is_installed_for(self, client: Client | None) -> bool:
        return client is not None and client.name == self._installed_for

    def definitions(self, client: Client | None) -> list[dict[str, Any]]:
        definitions = self.session.tools()
        for definition in definitions if client and client.drops_instructions else ():
            definition["description"] += "\n" + tool_named(definition["name"]).guidance(self.session.offer)
        return definitions

    def run(
        self,
        client: Client | None,
        name: str,
        arguments: dict[str, Any],
        meta: Mapping[str, Any],
        roots: Sequence[str],
        cancel: Cancel,
    ) -> tuple[ToolResult, dict[str, str] | None]:
        """The result, and any data that is for the client and not for its model."""
        session, meta = self.session, {**meta, ARGUMENT: arguments.pop(ARGUMENT, None)}
        is_installed = self.is_installed_for(client)
        try:
            host, bans = (None, []) if session.config.root else confined_to(roots, cancel)
            bans += [SECRETS] * (session.config.deny is None)
            if client:
                session.config = Config(**{**client.page(meta), **self._chosen})
                # One client can start the server from another's file.
                replaces = self._replaces and (is_installed or not self._installed_for)
                # Its rules lie where it was started, which `--root` does not change.
                started_in = filter(is_project, [] if host else [os.path.realpath(os.curdir)])
                for directory in dict.fromkeys([host.directory if host else session.root, *started_in]):
                    bans += client.bans(Call(directory, meta, is_installed, replaces))
        except HashlineError as error:
            return ToolResult.refused(error), None
        result = session.call(name, dict(arguments), cancel=cancel, host=host, bans=bans)
        if client and is_installed and tool_named(name).writes:
            if client.takes_diff_as_data:
                return result, {"diff": diffs.for_the_user(result)}
            has_hook = any(isinstance(part, Hook) and part.action == "diff" for part in client.parts)
            if has_hook and (diff := diffs.for_the_user(result)):
                diffs.leave(arguments, diff)
        return result, None
