"""One table of a TOML file. Every change is parsed again, so that no other value can be lost to an odd layout."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomli

from ....errors import invalid

_HEADER = r"^[ \t]*\[.*\][ \t]*(?:#.*)?\r?$"
_LAST_COMMENTS = r"(?:\r?\n[ \t]*(?:#[^\r\n]*)?)*\Z"


def get(text: str, table: str, name: str) -> Any:
    members = parsed(text).get(table)
    return members.get(name) if isinstance(members, dict) else None


def with_values(text: str, table: str, name: str, values: Mapping[str, object]) -> str:
    """The table's other keys stay."""
    newline = "\r\n" if "\r\n" in text else "\n"
    own = next((span for span in _sections(text, table, name) if span[2]), None)
    section = text[own[0] : own[1]] if own else f"[{table}.{name}]"
    for key, value in values.items():
        if get(section, table, name).get(key) != value:
            section = _with_key(section, key, value, newline)
    if own:
        changed = text[: own[0]] + section + text[own[1] :]
    elif text.endswith("\n") or not text.lstrip("\ufeff"):
        changed = text + newline * text.endswith("\n") + section + newline
    else:
        changed = text + 2 * newline + section
    return _checked(text, changed, table, name, {**(get(text, table, name) or {}), **values})


def without(text: str, table: str, name: str) -> str:
    changed = text
    for start, stop, _ in reversed(_sections(text, table, name)):
        before, after = changed[:start], changed[stop:]
        if before.lstrip("\ufeff"):
            changed = re.sub(r"(?:\r?\n){1,2}\Z", "", before) + after
        else:
            changed = before + re.sub(r"\A(?:\r?\n){1,2}", "", after)
    return _checked(text, changed, table, name, None)


def _with_key(section: str, key: str, value: object, newline: str) -> str:
    line = f"{_key(key)} = {_value(value)}"
    if start := re.search(rf"""^[ \t]*["']?{re.escape(key)}["']?[ \t]*=""", section, re.MULTILINE):
        # A value may take several lines, and ends with the first at which it parses.
        for end in re.compile(r"\r?\n|\Z").finditer(section, start.end()):
            with suppress(tomli.TOMLDecodeError):
                tomli.loads(section[start.start() : end.start()])
                return section[: start.start()] + line + section[end.start() :]
    return section + newline + line


def _sections(text: str, table: str, name: str) -> list[tuple[int, int, bool]]:
    """Of the table (true) and those below it, without the comments that lead up to the next."""
    headers = list(re.finditer(_HEADER, re.sub("^\ufeff", "\n", text), re.MULTILINE))
    ours = rf"""\s*\[\s*["']?{table}["']?\s*\.\s*["']?{name}["']?\s*([.\]])"""
    sections = []
    for header, stop in zip(headers, [*(header.start() for header in headers[1:]), len(text)], strict=False):
        if found := re.match(ours, header[0]):
            body = re.sub(_LAST_COMMENTS, "", text[header.start() : stop])
            sections.append((header.start(), header.start() + len(body), found[1] == "]"))
    return sections


def _checked(text: str, changed: str, table: str, name: str, wanted: object) -> str:
    def the_rest(text: str) -> object:
        rest = tomli.loads(text.removeprefix("\ufeff"), parse_float=str)
        others = rest.pop(table, {})
        others.pop(name, None)
        return rest, others

    try:
        is_right = the_rest(changed) == the_rest(text) and get(changed, table, name) == wanted
    except (tomli.TOMLDecodeError, AttributeError, TypeError):
        is_right = False
    if not is_right:
        raise invalid(f"does not have {table} as tables. Write each server under a header such as [{table}.NAME].")
    return changed


def parsed(text: str) -> dict[str, Any]:
    try:
        return tomli.loads(text.removeprefix("\ufeff"))
    except tomli.TOMLDecodeError as error:
        raise invalid(f"is not valid TOML: {error}.") from None


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _value(key)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_value(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
