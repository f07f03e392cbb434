"""Gemini CLI's policy files, in which a regex on a tool's arguments can ban a path."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from glob import escape, glob
from typing import Any

from ....errors import HashlineError, invalid
from ....workspace.access import Ban
from ... import setup_files
from ..record import SERVER_NAME, Call, File
from ..setup import toml_file
from .files import STEPS, editing_denied, settings_in, unreadable

_EDITORS = ("replace", "write_file")
_OWN_POLICY = f"{SERVER_NAME}.toml"
_MANAGED = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli")


def bans(call: Call, settings: File) -> Iterator[Ban]:
    rules = [rule for path in _policy_files(call, settings) for rule in _rules_in(path)]
    rules.sort(key=lambda rule: -rule.get("priority", 0))
    for tool in ("read_file", *_EDITORS) if rules else ():
        own = [rule for rule in rules if _is_about_paths(rule, tool)]
        for decision, step in STEPS.items():
            reason = f"falls under a Gemini policy for {tool}. {step}"
            yield Ban(partial(_is_decided, own, decision, call.directory), reason, only_writes=tool != "read_file")
    whole = [rule for rule in rules if "argsPattern" not in rule]
    strongest = [next((rule for rule in whole if tool in _tools_of(rule)), {}) for tool in _EDITORS]
    if all(rule.get("decision") == "deny" for rule in strongest) and not call.replaces:
        yield editing_denied(call, "its policies", "hashline install gemini --replace")


def _policy_files(call: Call, settings: File) -> list[str]:
    """But for our own, which turns the built-in editors off only in favour of ours."""
    places = [os.path.join(top, "policies") for top in (*_MANAGED, os.path.dirname(settings.user()))]
    for path in settings.user(), settings.path(call.directory):
        named = settings_in(path).get(["policyPaths"])
        named = named if isinstance(named, list) else []
        places += [os.path.join(call.directory, os.path.expanduser(str(place))) for place in named]
    files = (file for place in places for file in glob(os.path.join(escape(place), "*.toml")) or [place])
    return [file for file in dict.fromkeys(files) if os.path.isfile(file) and os.path.basename(file) != _OWN_POLICY]


def _rules_in(path: str) -> list[dict[str, Any]]:
    """A call does not tell its mode. So a rule for some modes counts if it forbids, unless it is for planning alone."""
    try:
        rules = [
            rule for rule in toml_file.parsed(setup_files.read(path) or "").get("rule", []) if isinstance(rule, dict)
        ]
        for rule in (rule for rule in rules if "argsPattern" in rule):
            rule["argsPattern"] = re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", str(rule["argsPattern"])))
    except HashlineError as error:
        raise unreadable(path, error) from None
    except re.error as error:
        raise unreadable(path, invalid(f"has an argsPattern that Hashline cannot read: {error}.")) from None
    return [
        rule
        for rule in rules
        if not rule.keys() & {"subagent", "mcpName"}
        and ("modes" not in rule or (rule.get("decision") != "allow" and rule["modes"] != ["plan"]))
    ]


def _is_about_paths(rule: dict[str, Any], tool: str) -> bool:
    if "argsPattern" in rule:
        return tool in _tools_of(rule) or "*" in _tools_of(rule)
    return tool == "read_file" and tool in _tools_of(rule)


def _tools_of(rule: dict[str, Any]) -> list[object]:
    return names if isinstance(names := rule.get("toolName"), list) else [names]


def _is_decided(rules: Sequence[dict[str, Any]], decision: str, directory: str, path: str) -> bool:
    names = [path, path.removeprefix(os.path.join(directory, ""))]
    calls = [
        f'{{{mark}"file_path":{json.dumps(name, ensure_ascii=False)}{mark}}}' for name in names for mark in ("\0", "")
    ]
    deciding = (rule for rule in rules if any(re.search(rule.get("argsPattern", ""), call) for call in calls))
    return str(next(deciding, {}).get("decision")).startswith(decision)
