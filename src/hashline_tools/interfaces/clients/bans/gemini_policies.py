"""Gemini CLI's policy files, in which a regex on a tool's arguments can ban a path."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from glob import escape, glob
from typing import Any

from ....errors import HashlineError
from ....workspace.access import Ban
from ... import setup_files
from ..record import Call
from ..setup import toml_file
from .files import STEPS, unreadable

_MANAGED = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli")


def bans(call: Call, home: str) -> Iterator[Ban]:
    rules = [rule for top in (*_MANAGED, home) for rule in _rules_in(os.path.join(top, "policies"))]
    for tool in ("read_file", "replace", "write_file") if rules else ():
        own = [rule for rule in rules if tool in _tools_of(rule) and (tool == "read_file" or "argsPattern" in rule)]
        for decision, step in STEPS.items():
            reason = f"falls under a Gemini policy for {tool}. {step}"
            yield Ban(partial(_is_decided, own, decision, call.directory), reason, only_writes=tool != "read_file")


def _rules_in(directory: str) -> list[dict[str, Any]]:
    """Those that hold in every mode, the strongest first."""
    rules = []
    for path in glob(os.path.join(escape(directory), "*.toml")):
        try:
            rules += toml_file.parsed(setup_files.read(path) or "").get("rule", [])
        except HashlineError as error:
            raise unreadable(path, error) from None
    general = [rule for rule in rules if isinstance(rule, dict) and not rule.keys() & {"modes", "subagent", "mcpName"}]
    return sorted(general, key=lambda rule: -rule.get("priority", 0))


def _tools_of(rule: dict[str, Any]) -> list[object]:
    return names if isinstance(names := rule.get("toolName"), list) else [names]


def _is_decided(rules: Sequence[dict[str, Any]], decision: str, directory: str, path: str) -> bool:
    names = [path, path.removeprefix(os.path.join(directory, ""))]
    calls = [
        f'{{{mark}"file_path":{json.dumps(name, ensure_ascii=False)}{mark}}}' for name in names for mark in ("\0", "")
    ]
    for rule in rules:
        try:
            if any(re.search(rule.get("argsPattern", ""), call) for call in calls):
                return str(rule.get("decision")).startswith(decision)
        except re.error:
            continue
    return False
