"""Every setting, defined once. Flags, variables and DSH's row keys all derive from these fields.

Not a dataclass: importing that module would take an eighth of a whole command's time.
"""

import os
from typing import TYPE_CHECKING, Annotated, NamedTuple, get_type_hints

from .errors import HashlineError, invalid
from .text.encoding import named

MAX_FILE_BYTES = 2 << 30
MAX_ARGUMENT_BYTES = 16 << 20
MAX_OPS = 10_000

_POSITIVE = range(1, 1 << 31)


class _Fields(NamedTuple):
    hash_length: Annotated[int, "characters in an anchor's hash", range(2, 5)] = 2
    rows: Annotated[str, "12#PK:text, or the cheaper 12PK text", ("standard", "compact")] = "standard"
    replace_text: Annotated[bool, "allow replace_text without an anchor"] = False
    recover: Annotated[bool, "apply an edit after an outside change, if its lines are intact"] = False
    syntax_check: Annotated[bool, "warn when an edit adds a syntax error"] = True
    grep: Annotated[bool, "in DSH, replace the stock grep too"] = False
    protocol: Annotated[str, "the tools offered to a model", ("anchored", "revision", "both")] = "anchored"
    root: Annotated[str | os.PathLike[str] | None, "the only directory that may be read and written"] = None
    read_limit: Annotated[int, "lines a page", _POSITIVE] = 2000
    read_max_line_length: Annotated[int, "characters shown of a long line", _POSITIVE] = 2000
    read_max_bytes: Annotated[int, "bytes a page", _POSITIVE] = 51_200
    read_stream_min_size: Annotated[int, "bytes from which a file is streamed", range(1, 1 << 63)] = 10 << 20
    encoding: Annotated[str | None, "the project's legacy encoding, such as gbk"] = None
    deny: Annotated[str | None, "globs that no tool reads or writes, such as secrets,private/"] = None


class Config(_Fields):
    """Immutable. A bad value raises `HashlineError`."""

    __slots__ = ()

    if not TYPE_CHECKING:  # which should see the fields as the arguments

        def __init__(self, **_):
            for setting, value in zip(SETTINGS, self, strict=True):
                setting.check(value, setting.name)

        @classmethod
        def _make(cls, values):  # `_replace` calls this, which would bypass `__init__`
            return cls(**dict(zip(cls._fields, values, strict=True)))


class Setting(NamedTuple):
    name: str
    default: object
    description: str
    allowed: range | tuple[str, ...] | None = None

    def check(self, value: object, spelled: str) -> None:
        """Refuse a bad value under the name that the user typed."""
        allowed = self.allowed
        if isinstance(allowed, range):
            fits = type(value) is int and value in allowed
            wanted = f"a whole number from {allowed.start} to {allowed.stop - 1}"
        elif allowed:
            fits, wanted = value in allowed, "one of " + ", ".join(allowed)
        elif isinstance(self.default, bool):
            fits, wanted = isinstance(value, bool), "true or false"
        elif self.name == "encoding":
            fits, wanted = value is None or _is_project_encoding(value), "an encoding such as gbk, cp932 or cp1252"
        elif self.name == "deny":
            fits = value is None or (isinstance(value, str) and value.isprintable())
            wanted = 'globs in one string, such as "secrets,private/"'
        else:
            fits, wanted = value is None or (isinstance(value, str | os.PathLike) and value != ""), "a path"
        if not fits:
            raise invalid(f"{spelled} must be {wanted}, not {value!r}.")


def _is_project_encoding(value: object) -> bool:
    try:
        return isinstance(value, str) and not named(value).wide
    except HashlineError:
        return False


SETTINGS = [
    Setting(name, _Fields._field_defaults[name], *annotation.__metadata__)
    for name, annotation in get_type_hints(_Fields, include_extras=True).items()
]
