"""What a session remembers: a ledger for each file, and records such as the undo log. It is bounded, and can be stored.

A call holds the ledgers of its files and nothing else, so it delays only calls on the same files.
"""

import marshal
import threading
from collections.abc import Collection, Container
from typing import Any, Protocol

from ..ledger.ledger import Ledger
from ..ledger.tidying import Earlier, substance_of
from ..text.lines import Text

CONTENT_BYTES = 64 << 20
RECORD_BYTES = 64 << 20
ANCHORS = 500_000
_EMPTY_LEDGER = 20  # what a ledger costs by itself, in anchors


class Store(Protocol):
    """Where a memory outlives the process. It is a cache: anything may come back as None."""

    sketch_bytes: int  # the largest file that is sketched before it has ever changed outside
    sketches_later: bool  # in `Memory.sketch`, and not as a call ends

    def try_lock(self, key: str) -> bool: ...
    def unlock(self, key: str) -> None: ...
    def load(self, kind: str, key: str) -> Any: ...
    def save(self, kind: str, key: str, value: object) -> None:
        """None removes it."""


class Memory:
    def __init__(self, store: Store | None = None) -> None:
        self._store = store
        self._mutex = threading.Lock()  # never held across I/O
        self._held: dict[str, object] = {}  # key: what its stored sketch is of
        self._ledgers: dict[str, Ledger] = {}
        self._records: dict[str, bytes] = {}
        self._unsketched: set[str] = set()
        self._contents, self._anchors, self._record_sizes = _Tally(), _Tally(), _Tally()

    def try_hold(self, key: str) -> Ledger | None:
        """A file's ledger, for this call alone until `release`. None while another call has it."""
        with self._mutex:
            if key in self._held:
                return None
            self._held[key], ledger = None, self._ledgers.get(key)
        try:
            if self._store and not self._store.try_lock(key):
                del self._held[key]
                return None
            if not ledger:
                dumped = self._store and self._store.load("ledger", key)
                ledger = Ledger.restore(dumped) if dumped else Ledger()
        except BaseException:
            self._let_go([key])
            raise
        self._held[key] = _version(ledger)
        return ledger

    def release(self, ledgers: dict[str, Ledger]) -> None:
        try:
            for key, ledger in ledgers.items():
                if ledger.is_seen or ledger.history or ledger.offers or ledger.issued.weight or key in self._ledgers:
                    self._keep(key, ledger)
        finally:
            self._let_go(ledgers)

    def sketch(self) -> None:
        """Only a later process needs sketches, so a server makes them once it has replied."""
        for key in list(self._unsketched):
            if self._store and (ledger := self.try_hold(key)):
                try:
                    self._unsketched.discard(key)
                    _save_sketch(self._store, key, ledger)
                finally:
                    self._let_go([key])

    def earlier(self, key: str, ledger: Ledger, new: Text) -> Earlier | None:
        if ledger.text:
            return Earlier.of(ledger.text)
        if not (saved := self._store and self._store.load("sketch", key)) or saved[0] != _version(ledger):
            return None
        from ..ledger.sketch import earlier

        return earlier(saved[1], saved[2], saved[3], new)

    def recall(self, name: str) -> Any:
        if (packed := self._records.get(name)) is None and self._store:
            packed = self._store.load("record", name)
        return packed and marshal.loads(packed)

    def remember(self, name: str, value: Any) -> None:
        """`value` is made of plain values. None forgets."""
        packed = None if value is None else marshal.dumps(value)
        with self._mutex:
            self._record_sizes.set(name, len(packed or b""))
            self._records.pop(name, None)
            while self._record_sizes.total > RECORD_BYTES and (oldest := self._record_sizes.pop_oldest([name])):
                del self._records[oldest]
            if packed:
                self._records[name] = packed
        if self._store:
            self._store.save("record", name, packed)

    def _keep(self, key: str, ledger: Ledger) -> None:
        if ledger.issued.weight > ANCHORS:
            ledger.issued.forget_older_half()
        if self._store:
            self._save(self._store, key, ledger)
        if ledger.text:
            ledger.text.release_lines()
        with self._mutex:
            self._ledgers[key] = ledger
            self._contents.set(key, ledger.text.size if ledger.text else 0)
            self._anchors.set(key, ledger.issued.weight + len(ledger.identity.firsts) + _EMPTY_LEDGER)

    def _save(self, store: Store, key: str, ledger: Ledger) -> None:
        if ledger.is_seen and _version(ledger) != self._held[key]:
            if store.sketches_later:
                self._unsketched.add(key)
            else:
                _save_sketch(store, key, ledger)
        store.save("ledger", key, ledger.dump())

    def _let_go(self, keys: Collection[str]) -> None:
        try:
            if self._store:
                for key in keys:
                    self._store.unlock(key)
        finally:
            with self._mutex:
                while self._anchors.total > ANCHORS and (key := self._anchors.pop_oldest(self._held)):
                    self._contents.set(key, 0)
                    del self._ledgers[key]
                for key in keys:
                    del self._held[key]
                while self._contents.total > CONTENT_BYTES and (key := self._contents.pop_oldest(self._held)):
                    self._ledgers[key].text = None


def _save_sketch(store: Store, key: str, ledger: Ledger) -> None:
    most = CONTENT_BYTES if ledger.has_changed_outside else store.sketch_bytes
    if not (text := ledger.text) or not 0 < text.size <= most:
        return store.save("sketch", key, None)
    from ..ledger.sketch import sketch_of, with_new_lines

    _, earlier, _, fingerprints = store.load("sketch", key) or (None, [], None, {})
    sketch, substance = sketch_of(text, earlier), b""
    if ledger.history:
        substance, fingerprints = substance_of(text), with_new_lines(fingerprints, text, sketch, earlier)
    text.release_lines()
    store.save("sketch", key, (_version(ledger), sketch, substance, fingerprints))


def _version(ledger: Ledger) -> tuple[bytes, int, bool]:
    return ledger.digest, ledger.identity.count, ledger.is_seen


class _Tally:
    """What each holder has of one bounded resource, least recently used first."""

    def __init__(self) -> None:
        self._weights: dict[str, int] = {}
        self.total = 0

    def set(self, key: str, weight: int) -> None:
        self.total += weight - self._weights.pop(key, 0)
        if weight:
            self._weights[key] = weight

    def pop_oldest(self, spared: Container[str]) -> str:
        """Empty if all are spared."""
        key = next((key for key in self._weights if key not in spared), "")
        self.set(key, 0)
        return key
