"""Refused calls that are kept for `confirm`, so that a model never types its edit twice."""

import os
from collections.abc import Hashable
from typing import Any

from ...errors import invalid, quoted
from ...workspace.workspace import Workspace
from ..wording import new_id
from .call import EditCall
from .locate import RETIRED
from .op import Op
from .plan import Plan

OFFERS_KEPT = 200  # for each file


def make(plan: Plan, call: EditCall) -> str:
    """The id that waives the plan's doubts. A ledger holds it, so only one call at a time can spend it."""
    workspace, name = plan.workspace, new_id("r")
    holder = min(plan.drafts)
    arguments = {"file_path": call.file_path, "edits": [op.as_sent() for op in call.ops if isinstance(op, Op)]}
    # An id binds lines, so a read that retires their anchors in between does no harm.
    bindings = (draft.find.binding for draft in plan.drafts.values() if draft.find.matched)
    waived = list({RETIRED, *plan.problems.waived, *(problem.doubt for problem in plan.problems), *bindings})
    workspace.memory.remember(f"confirm {name}", (holder, workspace.host.directory, arguments, waived))
    offers = workspace.ledger(holder).offers
    offers[name] = plan.by_lines(call)
    if len(offers) > OFFERS_KEPT:
        _drop(workspace, offers, next(iter(offers)))
    return name


def recall(workspace: Workspace, name: str) -> tuple[dict[str, Any], set[Hashable]]:
    """The call's arguments, and the doubts that its refusal showed."""
    record = workspace.memory.recall(f"confirm {name.strip()}")
    if not record or name.strip() not in workspace.ledger(record[0]).offers:
        raise invalid(
            f"There is no call to confirm as {quoted(name)}: it was already applied, or is not this session's."
        )
    _, directory, arguments, waived = record
    for fields in [arguments, *arguments["edits"]] if directory != workspace.host.directory else ():
        fields |= {key: os.path.join(directory, fields[key]) for key in ("file_path", "to_file") if fields.get(key)}
    return arguments, set(waived)


def spend(plan: Plan, call: EditCall) -> None:
    """The call has been applied, by `confirm` or by a resend."""
    keys = {*plan.drafts, *(draft.renamed_to.key for draft in plan.drafts.values() if draft.renamed_to)}
    if held := [offers for key in keys if (offers := plan.workspace.ledger(key).offers)]:
        fingerprint = plan.by_lines(call)
        for offers in held:
            for name in [name for name, offered in offers.items() if offered == fingerprint]:
                _drop(plan.workspace, offers, name)


def _drop(workspace: Workspace, offers: dict[str, bytes], name: str) -> None:
    del offers[name]
    workspace.memory.remember(f"confirm {name}", None)
