"""The stock calls that stand in for one of ours before a user's guards, one for each file."""

from ...text import diff
from ...text.lines import Text
from ...workspace.transaction import Contents, FileChange
from .frames import Message

# A guard sees this much of a file's new text, and of its old.
CHARACTERS = 1 << 20


def reading(path: str) -> Message:
    """It ends when the call does, with the call's own result."""
    return _stand_in("read", {"file_path": path}, {}, {}, True)


def probing(path: str, key: str, contents: Contents | None) -> Message:
    """A read that ends at once, to learn whether the hooks after a read would let this text through."""
    text = _start_of(contents)
    value = {"path": key, "offset": 1, "lines": [{"number": 1, "text": text}], "totalLines": 1}
    ours = {"text": text, "lines": [{"number": 1, "anchor": "", "text": text}]}
    return _stand_in("read", {"file_path": path}, value, ours, False)


def searching(path: str, pattern: str) -> Message:
    return _stand_in("grep", {"pattern": pattern, "path": path}, {}, {}, True)


def writing(path: str, change: FileChange) -> Message:
    """A new file is a `write`. A deleted one is an `edit` that leaves nothing."""
    key = change.target.key
    if not change.before:
        content = _start_of(change.after)
        value = {"path": key, "operation": "create", "before": None, "after": content}
        return _stand_in("write", {"file_path": path, "content": content}, value, {}, True)
    if change.after:
        hunks = list(diff.hunks(change.lines, CHARACTERS)) if change.placed else []
        old, new = ("".join(line for hunk in hunks for line in hunk.side(sign))[:CHARACTERS] for sign in "-+")
    else:
        old, new = _start_of(change.before), ""
    ours = {"changed": True, "files": [], "warnings": [], "diffs": []}
    arguments = {"file_path": path, "old_string": old, "new_string": new}
    return _stand_in("edit", arguments, {"path": key, "before": old, "after": new}, ours, True)


def is_stock_edit(call: Message) -> bool:
    """Exactly as the stock tool takes it, so that a guard has seen all that it will write."""
    given = call["arguments"] if call["tool"] == "edit" and isinstance(call["arguments"], dict) else {}
    return {*given} - {"replace_all"} == {"file_path", "old_string", "new_string"}


def _stand_in(name: str, arguments: Message, value: Message, ours: Message, waits: bool) -> Message:
    """`value` fits the stock tool's schema, and with `ours` it fits our own."""
    return {"name": name, "arguments": arguments, "value": value, "ourValue": {"text": "", **ours}, "waits": waits}


def _start_of(contents: Contents | None) -> str:
    if not isinstance(contents, Text):
        return ""
    stop = contents.count if contents.size <= CHARACTERS else max(contents.count * CHARACTERS // contents.size, 1)
    return contents.plain(0, stop)[: 4 * CHARACTERS].decode(errors="replace")[:CHARACTERS]
