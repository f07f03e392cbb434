"""The product, with default settings."""

import re
from pathlib import Path
from typing import Any

from hashline_tools import Session

from .base import Foul, Player


class Hashline(Player):
    name = "Hashline"

    def __init__(self, root: Path, task: str) -> None:
        super().__init__(root, task)
        self._session = Session(root)
        self._expects_offer = False

    @property
    def last_id(self) -> str:
        """Of the search, or of the offer to confirm, in the last result."""
        return str(re.findall(r'(?:Search id: |"id":")(\w+)', self.calls[-1].read)[-1])

    def confirmed(self, **arguments: Any) -> None:
        """An edit that is refused with an offer, and the answer to it."""
        self._expects_offer = True
        self.call("edit", **arguments)
        self._expects_offer = False
        self.call("edit", edits=[{"op": "confirm", "id": self.last_id}])

    def _run(self, tool: str, arguments: dict[str, Any]) -> str:
        result = self._session.call(tool, arguments)
        if result.is_error != self._expects_offer:
            raise Foul(result.text)
        return result.text
