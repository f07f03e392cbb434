"""Check a call's arguments against its schema, accepting the slips that have only one meaning."""

import os
import re
from collections.abc import Mapping
from typing import Any

from ..config import MAX_ARGUMENT_BYTES
from ..errors import HashlineError, invalid, quoted
from .schemas import Schema

MAX_PATH = 4096

_WHOLE_NUMBER = re.compile(r"\s*[+-]?[0-9]{1,18}\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PATHS = ("file_path", "path", "to_file")


def from_json(text: str | bytes, what: str) -> Any:
    import json

    if len(text) > MAX_ARGUMENT_BYTES:
        raise _too_large()
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise invalid(f"{what} is not valid JSON: {error}.") from None


def check_size(arguments: object) -> None:
    size, waiting = 0, [arguments]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            size += len(value) if value.isascii() else len(value.encode("utf-8", "replace"))
        elif isinstance(value, list | tuple | dict):
            # A JSON item takes two bytes at the least.
            size += 2 * len(value)
            if size <= MAX_ARGUMENT_BYTES:
                waiting += value.values() if isinstance(value, dict) else value
        if size > MAX_ARGUMENT_BYTES:
            raise _too_large()


def given(arguments: object, schema: Schema) -> dict[str, Any]:
    """The fields that are not null, with `path` and `file_path` standing in for each other."""
    if not isinstance(arguments, Mapping):
        raise invalid(f"expected an object, not {quoted(arguments)}.")
    fields = {name: value for name, value in arguments.items() if value is not None}
    name, alias = ("file_path", "path") if "file_path" in schema["properties"] else ("path", "file_path")
    if alias in fields and fields.get(name, fields[alias]) == fields[alias]:
        fields[name] = fields.pop(alias)
    return fields


def checked(arguments: object, schema: Schema) -> dict[str, Any]:
    """For schemas whose fields are all strings, integers and booleans."""
    fields, properties = given(arguments, schema), schema["properties"]
    for name, value in fields.items():
        if name not in properties:
            raise invalid(f"unknown argument {quoted(name)}. The arguments are {', '.join(properties)}.")
        fields[name] = coerced(name, value, properties[name])
    for name in schema["required"]:
        if name not in fields:
            raise invalid(f'"{name}" is required.')
    return fields


def coerced(name: str, value: object, schema: Schema) -> Any:
    if schema["type"] == "integer":
        return _integer(name, value)
    if schema["type"] == "boolean":
        return _boolean(name, value)
    text = _path(name, value) if name in _PATHS else string(name, value)
    if text not in schema.get("enum", (text,)):
        raise invalid(f'"{name}" must be one of {", ".join(schema["enum"])}, not {quoted(value)}.')
    return text


def string(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise invalid(f'"{name}" must be a string, not {quoted(value)}.')
    if "\0" in value:
        raise invalid(f'"{name}" holds a NUL character, which is not text.')
    if not value.isascii() and (half := _SURROGATE.search(value)):
        raise invalid(f'"{name}" holds U+{ord(half[0]):04X}, which is half a character or a stray byte.')
    return value


def within(name: str, value: int, least: int, most: int | None = None) -> int:
    if value < least or (most is not None and value > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise invalid(f'"{name}" must be {bounds}, not {value}.')
    return value


def _path(name: str, value: object) -> str:
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(path, str) or not 0 < len(path) <= MAX_PATH or "\0" in path:
        raise invalid(f'"{name}" must be a path, not {quoted(path)}.')
    try:
        os.fsencode(path)
    except UnicodeError:
        raise invalid(f'"{name}" holds a character that no file name can.') from None
    return path


def _integer(name: str, value: object) -> int:
    if isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value):
        return int(value.strip())
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18 and value % 1 == 0:
        return int(value)
    raise invalid(f'"{name}" must be a whole number, not {quoted(value)}.')


def _boolean(name: str, value: object) -> bool:
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if not isinstance(value, bool):
        raise invalid(f'"{name}" must be true or false, not {quoted(value)}.')
    return value


def _too_large() -> HashlineError:
    return invalid("The arguments are over the limit of 16 MiB. Split the call.")
