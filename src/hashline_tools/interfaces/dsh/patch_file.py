"""Our row in a user's `cordis.patch.yml`, spliced in as text so that the rest stays byte for byte."""

import json
import re
from typing import Any

import yaml

from ...errors import invalid

_BEGIN, _END = "# >>> hashline: written by `hashline dsh install`", "# <<< hashline"
_BLOCK = re.compile(rf"(\r?\n)?{re.escape(_BEGIN)}\r?\n.*?\n{re.escape(_END)}(?:\r?\n|\Z)", re.DOTALL)


class _Loader(yaml.SafeLoader):
    """Reads tags such as `!!js` without running or rejecting them."""


_Loader.add_multi_constructor("", lambda loader, tag, node: yaml.serialize(node))


def entries(text: str) -> list[Any]:
    try:
        parsed = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise invalid(f"is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(parsed, list | None):
        raise invalid("is not a list of patch entries.")
    return parsed or []


def without_row(text: str) -> str:
    """The block's leading newline is ours too, unless later lines now depend on it."""
    if not (block := _BLOCK.search(text)):
        return text
    head, tail = text[: block.start()], text[block.end() :]
    joins_lines = head and tail and not head.endswith(("\n", "[", "\ufeff"))
    return head + (block[1] or "" if joins_lines else "") + tail


def with_row(text: str | None, row: dict[str, Any]) -> str:
    """`text` is None for a file that does not exist yet."""
    entry, rest = json.dumps({"insert": [row]}, ensure_ascii=False), without_row(text or "")
    others, root = entries(rest), yaml.compose(rest, _Loader)
    newline = "\r\n" if "\r\n" in rest else "\n"
    if isinstance(root, yaml.SequenceNode) and root.flow_style:
        places, line = [root.start_mark.index + 1], f" {entry},"
    elif isinstance(root, yaml.SequenceNode):
        # Last, unless the list ends in a block scalar that a newline would lengthen.
        start = root.start_mark
        places, line = [root.end_mark.index, start.index - start.column], f"{' ' * start.column}- {entry}"
    else:
        places, line = [len(rest)], f"- {entry}"
    block = newline.join([_BEGIN, line, _END, ""])
    if text and (old := _BLOCK.search(text)):
        # In place, so that the user's later rows still override ours.
        attempts = [text[: old.start()] + (old[1] or "") + block + text[old.end() :]]
    else:
        attempts = [block] if text is None else [rest[:at] + newline + block + rest[at:] for at in places]
    for updated in attempts:
        parsed = entries(updated)
        if [item for item in parsed if item in others] == others and len(parsed) == len(others) + 1:
            return updated
    raise invalid("cannot take a new entry without changing another. Add the one from `hashline dsh patch`.")


def bootable(text: str) -> str:
    """dsh does not start on a file that is empty or all comments, so such a file gains an empty list."""
    try:
        if yaml.load(text, _Loader) is not None:
            return text
    except (yaml.YAMLError, ValueError):
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    return text + newline * (text != "" and not text.endswith("\n")) + "[]" + newline


def is_only_ours(text: str) -> bool:
    """Whether `install` created the file and nothing has been added since."""
    return text.startswith(_BEGIN) and not without_row(text)
