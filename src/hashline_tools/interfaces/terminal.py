"""Output. A pipe gets the model's text exactly; a terminal gets it coloured and harmless."""

import os
import re
import sys
from typing import TextIO

from ..ledger.anchors import ANCHOR_PATTERN

_DIM, _BOLD, _RED, _GREEN, _YELLOW, _CYAN = "2", "1", "31", "32", "33", "36"
_TEXT_STYLES = (
    (rf"{ANCHOR_PATTERN}(?:\.\.{ANCHOR_PATTERN})?[: ]", _DIM),
    (r"\[(?:FS_|HASHLINE_|INVALID_)\w+\]", _RED),
    (r"(?:Warning|Recovered):.*", _YELLOW),
    (r"---(?: Anchors .*)?$", _CYAN),
)
_DIFF_STYLES = ((r"(?:---|\+\+\+) .*", _BOLD), (r"@@.*", _CYAN), (r"\+.*", _GREEN), (r"-.*", _RED))
# Controls, and the marks that reorder text, could hide or forge what a file says.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def show(text: str, *, diff: bool = False, plain: bool = False, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = text.removesuffix("\n") if diff else text
    if stream.isatty():
        text = harmless(text)
        if not plain and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
            text = "\n".join(_coloured(line, diff) for line in text.split("\n"))
    stream.buffer.write(text.encode("utf-8", "backslashreplace") + b"\n")
    stream.buffer.flush()


def complain(message: str) -> None:
    show(f"hashline: {message}", plain=True, stream=sys.stderr)


def harmless(text: str) -> str:
    return re.sub(_UNSAFE, _escaped, text.replace("\r\n", "\n"))


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def _coloured(line: str, diff: bool) -> str:
    for pattern, style in _DIFF_STYLES if diff else _TEXT_STYLES:
        if match := re.match(pattern, line):
            return f"\x1b[{style}m{match[0]}\x1b[0m{line[match.end() :]}"
    return line
