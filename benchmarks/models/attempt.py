"""One model, one editor, one task."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .editors import EDITORS, Editor
from .endpoint import FAULTS, Endpoint, Fault, Usage
from .scratch import differing, lay_out
from .tasks import Task

EXACT, WRONG, UNTOUCHED, OUT_OF_TURNS = "exact", "wrong bytes", "no change", "out of turns"
FAILURES = (WRONG, UNTOUCHED, OUT_OF_TURNS)
SYSTEM = """\
You edit the files of a project with the tools given. Paths are relative to the project's root.
Make exactly the change that is asked for, even if it looks wrong or incomplete, and leave every other byte as it is.
You may send several tool calls in one reply. Nobody can answer questions. When done, reply with no tool call."""


@dataclass
class Attempt:
    task: Task
    editor: str
    outcome: str = ""
    detail: str = ""
    calls: int = 0
    retries: int = 0
    refusals: Counter[str] = field(default_factory=Counter)
    usage: list[Usage] = field(default_factory=list)  # one a turn
    messages: list[dict[str, Any]] = field(default_factory=list)

    @property
    def is_scored(self) -> bool:
        return self.outcome not in FAULTS

    def record(self) -> dict[str, Any]:
        task = {"task": self.task.number, "kind": self.task.kind, "size": self.task.size, "package": self.task.package}
        return vars(self) | task | {"usage": [each._asdict() for each in self.usage]}


def attempt(endpoint: Endpoint, task: Task, editor: str, most_turns: int) -> Attempt:
    result = Attempt(task, editor)
    with tempfile.TemporaryDirectory(prefix="hashline-models-") as scratch:
        root = Path(scratch)
        lay_out(root, task.before)
        try:
            finished = _converse(endpoint, EDITORS[editor](root), result, most_turns)
        except Fault as fault:
            result.outcome, result.detail = fault.kind, str(fault)
            return result
        wrong = differing(root, task.after)
        failure = OUT_OF_TURNS if not finished else WRONG if differing(root, task.before) else UNTOUCHED
        result.outcome, result.detail = failure if wrong else EXACT, ", ".join(wrong)
    return result


def _converse(endpoint: Endpoint, editor: Editor, result: Attempt, most_turns: int) -> bool:
    """Whether the model stopped by itself."""
    messages = result.messages
    messages.append({"role": "system", "content": f"{SYSTEM}\n\n{editor.instructions}"})
    messages.append({"role": "user", "content": result.task.request})
    for _ in range(most_turns):
        reply = endpoint.reply(messages, editor.tools())
        messages.append(reply.message)
        result.usage.append(reply.usage)
        result.retries += reply.retries
        calls = reply.calls()
        if not calls:
            return True
        for call in calls:
            text, cause = editor.call(call.name, call.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
            result.calls += 1
            if cause:
                result.refusals[cause] += 1
    return False
