"""What an edit would do, for an approval prompt. The model never sees this trial, so its session must not either."""

import os

from ...config import Config
from ...hosts.store import DiskStore
from ...session import Session
from ...tools.edit.result import diff_lines
from ...workspace.host import Cancel, Target
from ...workspace.transaction import Contents, Transaction
from ..terminal import complain
from .frames import Message
from .host import Ask, DshHost

CHARACTERS = 20_000
_CONTEXT_CHARACTERS = 200
_FILES_NAMED = 50


class _Trial(DshHost):
    """It passes no gate, and writes nothing."""

    transaction = Transaction(())

    def recover(self, target: Target) -> None: ...

    def admit_rows(self, target: Target, contents: Contents, is_news: bool) -> None: ...

    def check_writable(self, target: Target, contents: Contents | None, is_seen: bool = True) -> None: ...

    def commit(self, transaction: Transaction) -> None:
        self.transaction = transaction


class _ReadOnly(DiskStore):
    """It takes no lock either, since the call itself may be holding them while the user decides."""

    def try_lock(self, key: str) -> bool:
        return True

    def unlock(self, key: str) -> None: ...

    def save(self, kind: str, key: str, value: object) -> None: ...


def preview(config: Config, store_name: str, ask: Ask, cancel: Cancel, call: Message) -> str:
    host, store = _Trial(ask, cancel, call), _ReadOnly(store_name, complain, 0)
    result = Session(os.sep, config, host=host, store=store).call(call["tool"], call["arguments"])
    if result.is_error:
        return f"No diff, since a trial of this call was refused: {result.text}"[:CHARACTERS]
    changes, lines, room = host.transaction.changes, [], CHARACTERS
    for line in diff_lines(changes, 4 * CHARACTERS):
        if line.startswith(" ") and len(line) > _CONTEXT_CHARACTERS:
            line = f"{line[:_CONTEXT_CHARACTERS]}..."
        if (room := room - len(line)) < 0:
            names = ", ".join(change.target.name for change in changes[:_FILES_NAMED])
            lines.append(f"(The diff goes on. It is of {len(changes)} file(s): {names})")
            break
        lines.append(line.replace("\r\n", "\n").removesuffix("\n"))
    return "\n".join(lines) or "It changes no file."
