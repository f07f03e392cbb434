"""The permissions of the OpenCode agent that made a call. Our plugin sends them along."""

import os
import re
from collections.abc import Iterator
from functools import partial

from ....workspace.access import Ban
from ..record import Call
from .files import STEPS

ARGUMENT = "_opencode"


def bans(call: Call) -> Iterator[Ban]:
    if not (sent := call.meta.get(ARGUMENT)):
        return
    top = os.path.realpath(sent["directory"])

    def has(action: str, effect: str, path: str) -> bool:
        """The last rule that matches decides."""
        relative = os.path.relpath(path, top) if path[:1].lower() == top[:1].lower() else path
        for its_action, resource, its_effect in reversed(sent["rules"]):
            names = [relative] if its_effect == "allow" else [relative, path]
            if _matches(its_action, action) and any(_matches(resource, name) for name in names):
                # OpenCode itself has asked about a rule for all files.
                return bool(its_effect == effect) and not (effect == "ask" and resource == "*")
        return False

    for action in "read", "edit":
        for effect, step in STEPS.items():
            reason = f'has the {action} permission "{effect}" for this OpenCode agent. {step}'
            yield Ban(partial(has, action, effect), reason, only_writes=action == "edit")


def _matches(wildcard: str, text: str) -> bool:
    """Its `*` crosses directories."""
    pattern = re.escape(wildcard.replace("\\", "/")).replace(r"\*", ".*").replace(r"\?", ".")
    return bool(re.fullmatch(pattern, text.replace("\\", "/"), re.DOTALL | re.IGNORECASE))
