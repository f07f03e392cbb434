"""A session's ledgers: one a file, bounded in memory, and saved if the session has a store."""

import threading
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Protocol

from ..ledger.ledger import Ledger
from ..text.lines import Text

CONTENT_BYTES = 64 << 20
UNDO_BYTES = 64 << 20
ANCHORS = 500_000
_EMPTY_LEDGER = 20  # what a ledger costs by itself, in anchors


class Store(Protocol):
    """Where ledgers outlive the process. It is a cache: anything may come back as None."""

    def lock(self) -> AbstractContextManager[object]: ...
    def load(self, key: str) -> Any: ...
    def save(self, key: str, value: object) -> None: ...
    def load_contents(self, key: str, digest: bytes) -> bytes | None: ...
    def save_contents(self, key: str, text: Text) -> None: ...


class Ledgers:
    """Enter it for the length of a call: one call at a time uses a session's ledgers."""

    def __init__(self, store: Store | None = None) -> None:
        self.store = store
        self._lock = threading.Lock()
        self._store_lock = ExitStack()
        self._ledgers: dict[str, Ledger] = {}
        self._touched: dict[str, bytes] = {}  # key: the digest that it had when the call began
        self._contents, self._undo, self._anchors = _Tally(), _Tally(), _Tally()
        self._no_ops: tuple[bytes, int] | None = None

    def __enter__(self) -> None:
        self._lock.acquire()
        try:
            if self.store:
                self._store_lock.enter_context(self.store.lock())
        except BaseException:
            self._lock.release()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            with self._store_lock:
                while self._touched:
                    self._put_back(*self._touched.popitem())
                self._trim()
        finally:
            self._lock.release()

    def of(self, key: str) -> Ledger:
        if (ledger := self._ledgers.get(key)) is None:
            dumped = self.store and self.store.load(key)
            ledger = self._ledgers[key] = Ledger.restore(dumped) if dumped else Ledger()
        self._touched.setdefault(key, ledger.digest)
        return ledger

    def count_no_op(self, call: bytes) -> int:
        """How many times in a row `call` has changed nothing. An empty `call` ends the streak."""
        last, count = self._no_ops or (self.store and self.store.load("")) or (b"", 0)
        self._no_ops = (call, count + 1 if call == last else 1)
        if self.store and (call or last):
            self.store.save("", self._no_ops)
        return self._no_ops[1]

    def _put_back(self, key: str, digest: bytes) -> None:
        ledger = self._ledgers[key]
        if not ledger.observed:
            del self._ledgers[key]
            return
        if ledger.text:
            ledger.text.rest()
        if len(ledger.issued) > ANCHORS:
            ledger.forget_older_anchors()
        while sum(undo.size for undo in ledger.undo) > UNDO_BYTES and len(ledger.undo) > 1:
            del ledger.undo[0]
        self._contents.set(key, ledger.text.size if ledger.text else 0)
        self._undo.set(key, sum(undo.size for undo in ledger.undo))
        self._anchors.set(key, len(ledger.issued) + len(ledger.identity.firsts) + _EMPTY_LEDGER)
        if self.store:
            if ledger.text and ledger.digest != digest:
                self.store.save_contents(key, ledger.text)
            self.store.save(key, ledger.dump())

    def _trim(self) -> None:
        while self._contents.total > CONTENT_BYTES:
            self._ledgers[self._contents.pop_oldest()].text = None
        while self._undo.total > UNDO_BYTES and len(self._undo.weights) > 1:
            self._ledgers[self._undo.pop_oldest()].undo.clear()
        while self._anchors.total > ANCHORS and len(self._anchors.weights) > 1:
            key = self._anchors.pop_oldest()
            self._contents.set(key, 0)
            self._undo.set(key, 0)
            del self._ledgers[key]


class _Tally:
    """What each file holds of one bounded resource, least recently used first."""

    def __init__(self) -> None:
        self.weights: dict[str, int] = {}
        self.total = 0

    def set(self, key: str, weight: int) -> None:
        self.total += weight - self.weights.pop(key, 0)
        if weight:
            self.weights[key] = weight

    def pop_oldest(self) -> str:
        key = next(iter(self.weights))
        self.set(key, 0)
        return key
