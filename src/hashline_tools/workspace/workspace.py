"""One call's way to files: it holds their ledgers, opens them, and commits what the call does to them."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count
from typing import TypeVar

from ..config import Config
from ..errors import Code, HashlineError
from ..ledger.ledger import Ledger
from ..ledger.tidying import gaps_between, substance_of
from ..syntax.languages import Language, language_of
from ..text import encoding as encodings
from ..text.encoding import Encoding, Hints
from ..text.lines import Text
from ..text.stream import StreamedText
from . import layout_log, loading, signals
from .access import Ban, GuardedHost, bans_of
from .host import Conflict, Host, Recovery, Target, patiently
from .memory import Memory
from .open_file import OpenFile
from .transaction import Contents, Transaction

# A call that keeps losing the race for a file gives up once it is past both.
ATTEMPTS, ATTEMPT_SECONDS = 5, 3.0

T = TypeVar("T")


class _Busy(Exception):
    """Another call holds a ledger. To wait for it while holding others could deadlock."""


class Workspace:
    def __init__(self, host: Host, memory: Memory, config: Config, bans: Sequence[Ban] = ()) -> None:
        if config.deny:
            bans = [*bans, *bans_of(config.deny, os.path.realpath(config.root) if config.root else host.directory)]
        guarded = GuardedHost(host, bans) if bans else None
        self.host: Host = guarded or host
        self.hides: Callable[[str], bool] = guarded.hides if guarded else lambda path: False
        self.memory = memory
        self.config = config
        self.recoveries: list[Recovery] = []
        self._ledgers: dict[str, Ledger] = {}
        self._wanted: set[str] = set()
        self._afterwards = ExitStack()

    def run(self, work: Callable[[], T]) -> T:
        """Work that finds a ledger taken, or loses a race for a file, starts over and judges the newer state."""
        deadline, losses = time.monotonic() + ATTEMPT_SECONDS, count(1)
        while True:
            with self._afterwards:
                try:
                    for key in sorted(self._wanted):
                        self._wait_for(key)
                    return work()
                except _Busy:
                    continue
                except Conflict:
                    if next(losses) >= ATTEMPTS and time.monotonic() > deadline:
                        message = "A file kept changing during the call. Resend."
                        raise HashlineError(Code.STALE_VERSION, message) from None
                finally:
                    held, self._ledgers = self._ledgers, {}
                    self.memory.release(held)

    def ledger(self, key: str) -> Ledger:
        """As it was left: it has not caught up with the file."""
        if key not in self._ledgers:
            self._wanted.add(key)
            if not self._ledgers:
                self._wait_for(key)
            elif ledger := self.memory.try_hold(key):
                self._ledgers[key] = ledger
            else:
                raise _Busy
        return self._ledgers[key]

    def recover(self, target: Target) -> None:
        self.host.cancel.check()
        if (recovery := self.host.recover(target)) and recovery not in self.recoveries:
            self.recoveries.append(recovery)
            if self._ledgers.keys() - {target.key}:
                raise Conflict  # a file that is open already may just have been written

    def require_whole_calls(self) -> None:
        """A file that an interrupted call has left in doubt is not written before the model has heard of it."""
        if any(not recovery.is_whole for recovery in self.recoveries):
            raise HashlineError(Code.STALE_VERSION, "")  # the session adds each recovery's message

    def open(
        self, target: Target, *, encoding: Encoding | None = None, whole: bool = False, any_kind: bool = False
    ) -> OpenFile:
        """The file as it is now. `whole` rules out streaming; `any_kind` takes a symlink or a binary file too."""
        ledger = self.ledger(target.key)
        self.recover(target)
        loader = loading.Loader(self.host, target, ledger, partial(self.hints, target, encoding))
        contents = loader.any_kind() if any_kind else loader.text(None if whole else self.config.read_stream_min_size)
        return self.holding(target, contents)

    def holding(self, target: Target, contents: Contents | None) -> OpenFile:
        """A file whose contents are known already."""
        has_suffix = "." in os.path.basename(target.key)[-8:]
        first_line = contents.head(0, 256) if isinstance(contents, Text) and not has_suffix else b""
        language = language_of(target.key, first_line)
        return OpenFile(target, contents, language, self.config, self._take_in)

    def hints(self, target: Target, named: Encoding | None, head: bytes) -> Hints:
        language: Language | None = language_of(target.key, head[:256])
        must_declare, is_python = (language.always_utf8, language.name == "Python") if language else (False, False)
        project = encodings.named(self.config.encoding) if self.config.encoding and not must_declare else None
        return Hints(named, project, is_python, None, self._is_confirmed, must_declare)

    def confirm_guess(self, name: str) -> None:
        """It holds from now on for the session's other files with the same guess."""
        self.memory.remember(f"encoding {name}", True)

    def commit(self, transaction: Transaction) -> None:
        """From here on, signals wait until the call has ended and the session has it on record."""
        self._afterwards.enter_context(signals.put_off())
        self.host.cancel.check()
        self.host.commit(transaction)

    def swap_ledgers(self, first: str, second: str) -> None:
        """What is known of the lines goes with a renamed file. Each name keeps its own undo history."""
        a, b = self.ledger(first), self.ledger(second)
        a.history, b.history = b.history, a.history
        self._ledgers[first], self._ledgers[second] = b, a

    def _is_confirmed(self, guess: str) -> bool:
        return bool(self.memory.recall(f"encoding {guess}"))

    def _wait_for(self, key: str) -> None:
        for _ in patiently(key, self.host.cancel):
            if ledger := self.memory.try_hold(key):
                self._ledgers[key] = ledger
                return

    def _take_in(self, file: OpenFile) -> Ledger:
        ledger = self.ledger(file.target.key)
        ledger.call_id, is_known = self.host.call_id, ledger.holds(file.text)
        if is_known:
            ledger.hold(file.text)
        elif ledger.is_seen and file.text.count:
            self._follow(file, ledger)
        else:
            ledger.follow(file.text, [])
        if not (is_known and ledger.is_seen) and self.host.is_own_write(file.target):
            ledger.was_overwritten()
        return ledger

    def _follow(self, file: OpenFile, ledger: Ledger) -> None:
        from ..ledger.survivors import surviving

        new = file.text
        if isinstance(new, StreamedText) or not (old := self.memory.earlier(file.target.key, ledger, new)):
            return ledger.follow(new, loading.unchanged_start(ledger, new))
        runs = surviving(old.text, new, file.is_config)
        tokens = file.language.tokens if file.language and file.is_code else None
        only_layout = ledger.history and old.substance() == substance_of(new)
        gaps = gaps_between(runs, old, new, tokens) if only_layout else []
        if not (gaps and ledger.are_own_places(gaps)):
            return ledger.follow(new, runs)
        relaid = [(*gap.old, *gap.new, gap.is_blank, gap.is_whole) for gap in gaps]
        layout_log.note(self.memory, ledger.history[-1], file.target.key, ledger.digest, new.digest, [relaid])
        ledger.follow_tidying(new, runs, gaps)
