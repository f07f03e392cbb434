"""What the plugin registers, and the structured values that feed DSH's cards and code mode."""

from itertools import islice
from typing import Any

from ...session import Session, ToolResult
from ...text import diff
from ...tools.edit.result import EditResult
from ...tools.schemas import GUIDANCE, WRITING, Schema

CARD_HUNKS = 50
CARD_CHARACTERS = 20_000


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


_STRING, _INTEGER, _BOOLEAN = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_LINES = _list(_object(number=_INTEGER, anchor=_STRING, text=_STRING))
_OUTPUTS = {
    "read": _object(text=_STRING, path=_STRING, offset=_INTEGER, totalLines=_INTEGER, lines=_LINES),
    "edit": _object(
        text=_STRING, changed=_BOOLEAN, files=_list(_object(path=_STRING, lines=_LINES)), warnings=_list(_STRING)
    ),
    "grep": _object(text=_STRING, files=_list(_object(path=_STRING, matches=_LINES, lines=_LINES)), truncated=_BOOLEAN),
    "hashline_read": _object(
        path=_STRING, revision=_STRING, totalLines=_INTEGER, lines=_list(_STRING), nextOffset=_INTEGER
    ),
    "hashline_edit": _object(path=_STRING, revision=_STRING, changed=_BOOLEAN),
}


def tools(session: Session) -> list[dict[str, Any]]:
    """`needs` is the stock tool that an agent must have to get ours."""
    return [
        {
            "name": name,
            "description": tool["description"],
            "parameters": tool["input_schema"],
            "output": _OUTPUTS[name],
            "guidance": GUIDANCE[name],
            "needs": name.removeprefix("hashline_"),
            "writes": name in WRITING,
        }
        for tool in session.tools()
        if (name := tool["name"]) != "grep" or session.config.grep
    ]


def value(result: ToolResult) -> dict[str, Any]:
    data = result.data()
    if isinstance(result.value, EditResult):
        hunks = ((file.path, hunk) for file in result.value.files for hunk in diff.hunks(file.change))
        data["diffs"] = [
            {"path": path, "oldText": _side(hunk, "-") or None, "newText": _side(hunk, "+")}
            for path, hunk in islice(hunks, CARD_HUNKS)
        ]
    return data


def _side(hunk: diff.Hunk, sign: str) -> str:
    return "".join(hunk.side(sign))[:CARD_CHARACTERS].replace("\r\n", "\n").removesuffix("\n")
