"""`Config` as flags, as HASHLINE_* variables and as the keys of DSH's plugin row."""

import argparse
import os
from collections.abc import Container, Mapping
from typing import Any

from ..config import SETTINGS, Config, Setting
from ..errors import invalid

_WORDS = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
_METAVARS = {"root": "DIR", "deny": "GLOBS"}


def add_flags(parser: argparse.ArgumentParser, taken: Container[str] = ()) -> None:
    """`taken` are names that the command has flags of its own for."""
    group = parser.add_argument_group("settings (also HASHLINE_* variables, such as HASHLINE_RECOVER=1)")
    for setting in (setting for setting in SETTINGS if setting.name not in taken):
        allowed, description = setting.allowed, setting.description
        options: dict[str, Any] = {"metavar": "N" if allowed else _METAVARS.get(setting.name, "NAME")}
        if isinstance(setting.default, bool):
            options = {"action": argparse.BooleanOptionalAction}
        elif isinstance(allowed, tuple):
            options = {"metavar": "|".join(allowed)}
        default = "" if setting.default is None else f" (default: {str(setting.default).lower()})"
        group.add_argument(_flag(setting), default=argparse.SUPPRESS, help=description + default, **options)


def chosen(arguments: argparse.Namespace) -> dict[str, Any]:
    """The settings that flags or, failing those, variables give."""
    values = {}
    # Some clients pass a project's own .env on to their servers, so no variable may loosen a server's bounds.
    is_server = arguments.command == "mcp"
    is_installed = is_server and arguments.client
    for setting in SETTINGS:
        variable = f"HASHLINE_{setting.name.upper()}"
        if hasattr(arguments, setting.name):
            values[setting.name] = _parsed(setting, getattr(arguments, setting.name), _flag(setting))
        elif os.environ.get(variable) and not (is_installed or (is_server and setting.name == "deny")):
            values[setting.name] = _parsed(setting, os.environ[variable], variable)
    return values


def as_flags(arguments: argparse.Namespace) -> list[str]:
    """The settings that were given as flags, to be given again."""
    given = [(setting, getattr(arguments, setting.name)) for setting in SETTINGS if hasattr(arguments, setting.name)]
    return [
        f"{_flag(setting)}={value}"
        if isinstance(value, str)
        else _flag(setting).replace("--", "--" if value else "--no-")
        for setting, value in given
    ]


def row_key(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))


def from_row(row: Mapping[str, Any]) -> Config:
    by_key = {row_key(setting.name): setting for setting in SETTINGS}
    for key, value in row.items():
        if key not in by_key:
            raise invalid(f"{key} is not a setting. The settings are {', '.join(by_key)}.")
        by_key[key].check(value, key)
    return Config(**{by_key[key].name: value for key, value in row.items()})


def _flag(setting: Setting) -> str:
    return "--" + setting.name.replace("_", "-")


def _parsed(setting: Setting, written: str | bool, spelled: str) -> object:
    value: object = written
    if isinstance(written, str):
        if isinstance(setting.default, bool):
            value = _WORDS.get(written.lower(), written)
        elif isinstance(setting.default, int) and written.isdecimal() and len(written) < 20:
            value = int(written)
    setting.check(value, spelled)
    return value
