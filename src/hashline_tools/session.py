"""One agent conversation. Every interface is a thin shell over this class."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .config import Config
from .errors import Code, HashlineError, invalid, quoted
from .hosts.local import LocalHost
from .tools.arguments import check_size, from_json
from .tools.tool import OFFERED, Offer, Result, tool_named
from .tools.wording import Wording
from .workspace.access import Ban
from .workspace.host import Cancel, Host, PartlyWritten
from .workspace.memory import Memory, Store
from .workspace.workspace import Workspace

if TYPE_CHECKING:
    from .tools.edit.result import EditResult
    from .tools.grep.result import GrepResult
    from .tools.read.tool import Page

StrPath = str | os.PathLike[str]


class ToolResult(NamedTuple):
    text: str  # what a model sees
    code: Code | None = None
    value: Any = None  # what the method for that tool returns

    @classmethod
    def refused(cls, error: HashlineError) -> "ToolResult":
        return cls(error.text, error.code)

    @property
    def is_error(self) -> bool:
        return self.code is not None

    def data(self) -> dict[str, Any]:
        """The result as JSON values."""
        if self.value is None:
            return {"text": self.text, "error": {"name": HashlineError.name, "code": str(self.code)}}
        value: Result = self.value
        return value.data()


def no_such_tool(name: object, offered: Sequence[str]) -> HashlineError:
    return invalid(f"There is no tool {quoted(name)}. The tools are {', '.join(offered)}.")


class Session:
    """Remembers every anchor that it issues. Safe to share between threads.

    It works inside `root`, which defaults to `config.root` and then to the working directory.
    `host`, `store` and `wording` are for the command line and DSH, which bring their own.
    """

    def __init__(
        self,
        root: StrPath | None = None,
        config: Config | None = None,
        *,
        host: Host | None = None,
        store: Store | None = None,
        wording: Wording | None = None,
    ) -> None:
        self.config = config or Config()
        self.root = os.path.realpath(root or self.config.root or os.curdir)
        if not host and not os.path.isdir(self.root):
            raise invalid(f"root must be a directory, and {self.root} is not.")
        self._host = host
        self._memory = Memory(store)
        self._wording = wording or Wording()
        self.offer = Offer(self.config)

    def read(
        self,
        file_path: StrPath,
        offset: int | None = None,
        limit: int | None = None,
        *,
        raw: bool | None = None,
        encoding: str | None = None,
        outline: bool | None = None,
        symbol: str | None = None,
    ) -> "Page":
        arguments = {"file_path": file_path, "offset": offset, "limit": limit, "raw": raw, "encoding": encoding}
        page: Page = self._run("read", {**arguments, "outline": outline, "symbol": symbol})
        return page

    def edit(self, file_path: StrPath, edits: Sequence[Mapping[str, Any]], *, dry_run: bool = False) -> "EditResult":
        result: EditResult = self._run("edit", {"file_path": file_path, "edits": edits, "dry_run": dry_run})
        return result

    def grep(
        self,
        pattern: str,
        path: StrPath | Sequence[StrPath] | None = None,
        *,
        glob: str | None = None,
        ignore_case: bool = False,
        literal: bool = False,
        context: int = 0,
        limit: int | None = None,
        block: bool = False,
        structural: bool = False,
    ) -> "GrepResult":
        search = {"pattern": pattern, "path": path, "glob": glob, "ignore_case": ignore_case, "literal": literal}
        arguments = {**search, "structural": structural, "context": context, "limit": limit, "block": block}
        result: GrepResult = self._run("grep", arguments)
        return result

    def call(
        self,
        name: str,
        arguments: object,
        *,
        cancel: Cancel | None = None,
        host: Host | None = None,
        bans: Sequence[Ban] = (),
    ) -> ToolResult:
        """Run any of the five tools on arguments from a model, as an object or as JSON text.

        A refusal is returned, not raised. `host` and `bans` are for the interfaces, and hold for this call.
        """
        try:
            if not isinstance(name, str) or name not in OFFERED["both"]:
                raise no_such_tool(name, self.tool_names)
            if isinstance(arguments, str):
                arguments = from_json(arguments, "The call")
            value = self._run(name, arguments, cancel, host, bans)
        except HashlineError as error:
            return ToolResult.refused(error)
        return ToolResult(value.text, None, value)

    def rest(self) -> None:
        """For the interfaces: the work that a `store` has put off until the caller has its reply."""
        self._memory.sketch()

    @property
    def tool_names(self) -> tuple[str, ...]:
        return OFFERED[self.config.protocol]

    def tools(self) -> list[dict[str, Any]]:
        """`name`, `description` and `input_schema` for each tool that `protocol` offers."""
        return [tool_named(name).definition(self.offer) for name in self.tool_names]

    @property
    def instructions(self) -> str:
        """Guidance for the system prompt."""
        return "\n".join(tool_named(name).guidance(self.offer) for name in self.tool_names)

    def _run(
        self,
        name: str,
        arguments: object,
        cancel: Cancel | None = None,
        host: Host | None = None,
        bans: Sequence[Ban] = (),
    ) -> Any:
        tool = tool_named(name)
        host = host or self._host or LocalHost(self.root, self.root, cancel)
        workspace = Workspace(host, self._memory, self.config, bans)
        try:
            check_size(arguments)
            return workspace.run(lambda: tool.run(workspace, arguments, self._wording))
        except HashlineError as error:
            lines = ["Nothing was written."] if tool.writes and not isinstance(error, PartlyWritten) else []
            lines += [*(recovery.message for recovery in workspace.recoveries), error.message]
            raise HashlineError(error.code, "\n".join(filter(None, lines))) from None
