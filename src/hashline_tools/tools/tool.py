"""One record a tool. Every interface derives what it offers from these."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from ..config import Config
from ..ledger.anchors import ROW_FORMS
from ..workspace.workspace import Workspace
from .arguments import Arguments, Schema
from .wording import Wording

ANCHORED = ("read", "edit", "grep")
REVISION = ("hashline_read", "hashline_edit")
OFFERED = {"anchored": ANCHORED, "revision": REVISION, "both": ANCHORED + REVISION}


class Result(Protocol):
    @property
    def text(self) -> str:
        """What a model sees."""

    def data(self) -> dict[str, Any]:
        """The result as JSON values."""


class Offer(NamedTuple):
    """What a tool's texts and schema depend on."""

    config: Config
    searches: bool = True  # our grep is among the tools


class Tool(NamedTuple):
    """A model pays for every word of `describe` and `guide` on each turn."""

    name: str
    arguments: type[Arguments]
    run: Callable[[Workspace, Any, Wording], Result]  # it takes the arguments as they were sent
    describe: Callable[[Offer], str]
    guide: Callable[[Offer], str]  # for the system prompt
    output: Schema  # of `Result.data`
    writes: bool = False
    input_schema: Callable[[Offer], Schema] | None = None  # where `arguments` alone does not give it

    def definition(self, offer: Offer) -> dict[str, Any]:
        from copy import deepcopy

        schema = self.input_schema(offer) if self.input_schema else self.arguments.schema()
        description = ROW_FORMS[offer.config.rows].example(self.describe(offer))
        return {"name": self.name, "description": description, "input_schema": deepcopy(schema)}

    def guidance(self, offer: Offer) -> str:
        return ROW_FORMS[offer.config.rows].example(self.guide(offer))


@cache
def tool_named(name: str) -> Tool:
    """Imported on first use, so that a command pays only for the tool that it runs."""
    module = import_module(".revision" if name in REVISION else f".{name}.tool", __package__)
    tool: Tool = getattr(module, name.upper())
    return tool
