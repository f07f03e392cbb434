"""What the plugin registers, and the structured values that feed DSH's cards and code mode."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...config import Config
from ...errors import Code, counted, printable
from ...session import ToolResult
from ...text import diff
from ...text.lines import Text
from ...tools.arguments import INTEGER, STRING, Schema, list_of, record_of
from ...tools.edit.problems import REPEAT
from ...tools.edit.result import ChangedFile, EditResult
from ...tools.grep.result import GrepResult
from ...tools.read.tool import Page
from ...tools.tool import OFFERED, Offer, tool_named
from .frames import Message
from .host import DshHost
from .stand_ins import is_stock_edit

CARD_FILES, CARD_HUNKS = 20, 200
CARD_CHARACTERS = 20_000


_MATCH = record_of(path=STRING.schema, lineNumber=INTEGER.schema, line=STRING.schema)
# What the stock tools' values have and ours lack.
_STOCK_FIELDS: dict[str, Schema] = {
    "edit": dict.fromkeys(["path", "before", "after"], STRING.schema),
    "grep": {"matches": list_of(_MATCH)},
}
# For a stock edit, which a guard or a program may go on from by its code.
_STOCK_CODES = {Code.STALE_ANCHOR: "FS_EDIT_NOT_FOUND", Code.AMBIGUOUS: "FS_AMBIGUOUS_EDIT"}


def tools(config: Config) -> list[dict[str, Any]]:
    """`needs` is the stock tool that an agent must have to get ours."""
    offer = Offer(config, searches=config.grep)
    return [
        {
            "name": tool.name,
            "description": (definition := tool.definition(offer))["description"],
            "parameters": definition["input_schema"],
            "output": {**tool.output, "properties": tool.output["properties"] | _STOCK_FIELDS.get(tool.name, {})},
            "guidance": tool.guidance(offer),
            "needs": tool.name.removeprefix("hashline_"),
            "writes": tool.writes,
        }
        for tool in map(tool_named, OFFERED[config.protocol])
        if tool.name != "grep" or config.grep
    ]


def outcome(result: ToolResult, call: Message, host: DshHost) -> Message:
    code, is_stock = result.code, is_stock_edit(call)
    text = result.text.partition("\n")[0] if host.withholds_rows else result.text
    if is_stock and not code and not result.value.files:
        code, text = Code.INVALID_ARGS, f"[{Code.INVALID_ARGS}] Nothing was written: new_string equals old_string."
    if not code:
        return {"value": _value(result._replace(text=text), call), "observed": host.observations}
    # A repeat has the code of a missing text, but is none.
    name = _STOCK_CODES.get(code, code) if is_stock and REPEAT not in result.text.split("\n") else code
    return {"refusal": {"code": name, "message": text.replace(code, name, 1)}}


def _value(result: ToolResult, call: Message) -> Message:
    data, own = result.data(), result.value
    data |= {"text": result.text} if "text" in data else {}
    if isinstance(own, Page):
        data["path"] = own.real_path
    elif isinstance(own, GrepResult):
        hits = own.every_hit or [(file.path, row.number, row.text) for file in own.files for row in file.matches]
        data["matches"] = [{"path": path, "lineNumber": number, "line": line} for path, number, line in hits]
    elif isinstance(own, EditResult):
        first = next((file.change for file in own.files if _is_named(file, call)), None)
        first = first or (own.files[0].change if own.files else None)
        data |= {"path": first.target.key if first else "", "diffs": list(_diffs(own))}
        # Two whole files, so not for a model's own anchored call.
        if first and (call["isProgram"] or is_stock_edit(call)):
            data |= {"before": _whole(first.lines.before), "after": _whole(first.lines.after)}
    return data


def _is_named(file: ChangedFile, call: Message) -> bool:
    named = call["arguments"].get("file_path") if isinstance(call["arguments"], dict) else None
    return named in (file.change.source.name, file.change.source.key)


def _diffs(result: EditResult) -> Iterator[Message]:
    most = CARD_HUNKS // min(len(result.files) or 1, CARD_FILES)
    for path, change, _ in result.files[:CARD_FILES]:
        name = f"{printable(change.source.name)} → {path}" if change.renamed_from else path
        hunks = list(islice(diff.hunks(change.lines, 4 * CARD_CHARACTERS), most + 1))
        hunks[most:] = [diff.Hunk(0, 0, [" (Further changes are not shown.)"])] if hunks[most:] else []
        for hunk in hunks or [diff.Hunk(0, 0, [])]:
            old, new = _side(hunk, "-") or None, _side(hunk, "+")
            yield {"path": name, "file": change.target.key, "oldText": old, "newText": new}
    if others := [file.path for file in result.files[CARD_FILES:]]:
        names = "\n".join(others)[:CARD_CHARACTERS]
        yield {"path": counted(len(others), "more file"), "file": "", "oldText": names, "newText": names}


def _whole(text: Text) -> str:
    whole = text.plain().decode(errors="replace")
    return whole.removesuffix("\n") if text.form.absent_ending else whole


def _side(hunk: diff.Hunk, sign: str) -> str:
    return "".join(hunk.side(sign))[:CARD_CHARACTERS].replace("\r\n", "\n").removeprefix("\ufeff").removesuffix("\n")
