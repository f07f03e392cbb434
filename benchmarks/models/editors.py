"""The contenders, behind one interface."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from hashline_tools import Config, Session

from .old_string import OldString


class Editor(Protocol):
    instructions: str

    def tools(self) -> list[dict[str, Any]]: ...

    def call(self, name: str, arguments: dict[str, Any]) -> tuple[str, str | None]:
        """What the model is shown, and the cause if the call was refused."""


class Hashline:
    def __init__(self, root: Path, rows: str) -> None:
        self._session = Session(root, Config(rows=rows))
        self.instructions = self._session.instructions

    def tools(self) -> list[dict[str, Any]]:
        return self._session.tools()

    def call(self, name: str, arguments: dict[str, Any]) -> tuple[str, str | None]:
        result = self._session.call(name, arguments)
        return result.text, result.code


RIVAL = "old-string"
EDITORS: dict[str, Callable[[Path], Editor]] = {
    "standard": lambda root: Hashline(root, "standard"),
    "compact": lambda root: Hashline(root, "compact"),
    RIVAL: OldString,
}
