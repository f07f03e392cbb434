"""Output. A pipe gets the model's text exactly; a terminal gets it coloured and harmless."""

import errno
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
        if not plain and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb" and _takes_colours(stream):
            text = "\n".join(_coloured(line, diff) for line in text.split("\n"))
    try:
        stream.buffer.write(text.encode("utf-8", "backslashreplace") + b"\n")
        stream.buffer.flush()
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # its word for a pipe with no reader
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
        raise


def complain(message: str) -> None:
    show(f"hashline: {message}", plain=True, stream=sys.stderr)


def harmless(text: str) -> str:
    return re.sub(_UNSAFE, _escaped, text.replace("\r\n", "\n"))


def shell_word(word: str) -> str:
    """One argument of a command that is to be pasted into the shell that ran this one."""
    if sys.platform != "win32" or "MSYSTEM" in os.environ:  # Git Bash sets it
        from shlex import quote

        return quote(word)
    if re.fullmatch(r"[\w+=:./\\-]+", word, re.ASCII):
        return word
    # Double quotes suit both cmd, which sets PROMPT, and PowerShell, unless that would expand something in them.
    if "PROMPT" not in os.environ and re.search('[$`"\u201c-\u201e]', word):
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'


def _takes_colours(stream: TextIO) -> bool:
    """A Windows console prints the codes themselves until it is told otherwise."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        kernel, virtual_terminal = ctypes.windll.kernel32, 0x4
        console, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
        is_console = kernel.GetConsoleMode(console, ctypes.byref(mode))
        return bool(is_console and kernel.SetConsoleMode(console, mode.value | virtual_terminal))
    return True


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def _coloured(line: str, diff: bool) -> str:
    for pattern, style in _DIFF_STYLES if diff else _TEXT_STYLES:
        if match := re.match(pattern, line):
            return f"\x1b[{style}m{match[0]}\x1b[0m{line[match.end() :]}"
    return line
