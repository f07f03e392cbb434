"""What the plugin registers, and the structured values that feed DSH's cards and code mode."""

from itertools import islice
from typing import Any

from ...config import Config
from ...session import ToolResult
from ...text import diff
from ...tools.edit.result import EditResult
from ...tools.tool import OFFERED, Offer, tool_named

CARD_HUNKS = 50
CARD_CHARACTERS = 20_000


def tools(config: Config) -> list[dict[str, Any]]:
    """`needs` is the stock tool that an agent must have to get ours."""
    offer = Offer(config, manages_files=False, searches=config.grep)
    return [
        {
            "name": tool.name,
            "description": (definition := tool.definition(offer))["description"],
            "parameters": definition["input_schema"],
            "output": tool.output,
            "guidance": tool.guide(offer),
            "needs": tool.name.removeprefix("hashline_"),
            "writes": tool.writes,
        }
        for tool in map(tool_named, OFFERED[config.protocol])
        if tool.name != "grep" or config.grep
    ]


def value(result: ToolResult) -> dict[str, Any]:
    data = result.data()
    if isinstance(result.value, EditResult):
        width = 4 * CARD_CHARACTERS
        hunks = ((file.path, hunk) for file in result.value.files for hunk in diff.hunks(file.change.lines, width))
        data["diffs"] = [
            {"path": path, "oldText": _side(hunk, "-") or None, "newText": _side(hunk, "+")}
            for path, hunk in islice(hunks, CARD_HUNKS)
        ]
    return data


def _side(hunk: diff.Hunk, sign: str) -> str:
    return "".join(hunk.side(sign))[:CARD_CHARACTERS].replace("\r\n", "\n").removesuffix("\n")
