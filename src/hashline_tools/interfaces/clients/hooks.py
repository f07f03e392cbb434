"""`hashline hook ACTION`: the answer to an event that a client sends on standard input."""

import json
from typing import Any

from ...errors import invalid
from . import diffs


def answer(action: str, sent: bytes) -> str:
    try:
        event = json.loads(sent)
    except ValueError:
        event = None
    if not isinstance(event, dict):
        raise invalid("hook takes a client's event on standard input, as a JSON object.")
    return json.dumps(_ACTIONS[action](event))


def _show_diff(event: dict[str, Any]) -> dict[str, Any]:
    diff = diffs.take(event.get("tool_input"))
    return {"systemMessage": f"\n{diff}"} if diff else {}


def _keep_to_plan(event: dict[str, Any]) -> dict[str, Any]:
    if event.get("agent_type") in ("Explore", "Plan"):
        return _refusal("Nothing was written: this subagent only reads. Report the change instead.")
    is_planning = event.get("permission_mode") == "plan"
    return _refusal("Nothing was written: plan mode is on. Present the plan first.") if is_planning else {}


def _redirect(event: dict[str, Any]) -> dict[str, Any]:
    return _refusal("Nothing was written: this editor is turned off. Use Hashline's read and edit.")


def _refusal(reason: str) -> dict[str, Any]:
    decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": decision}


_ACTIONS = {"diff": _show_diff, "plan": _keep_to_plan, "replace": _redirect}
