"""SIGINT, SIGTERM, SIGHUP and Ctrl-Break wait until every write that has begun is whole, and on record."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

waiting: list[int] = []  # the signals that have been put off

_writers: set[object] = set()
_handlers: dict[int, Any] = {}  # those that ours stand in for


@contextmanager
def watching() -> Iterator[None]:
    """For the main thread, which alone can set handlers. A server enters it once, for all its threads."""
    import signal

    ours = not _handlers
    try:
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if ours else ():
            if (number := getattr(signal, name, 0)) and (own := signal.getsignal(number)) not in (None, signal.SIG_IGN):
                _handlers[number] = own
                signal.signal(number, _arrived)
        yield
    finally:
        while ours and _handlers:
            number = next(reversed(_handlers))
            signal.signal(number, _handlers[number])
            del _handlers[number]


@contextmanager
def put_off() -> Iterator[None]:
    writer = object()
    try:
        _writers.add(writer)
        with watching() if threading.current_thread() is threading.main_thread() else nullcontext():
            yield
    finally:
        _writers.discard(writer)
        if waiting and not _writers:
            _deliver()


def _arrived(number: int, frame: object) -> None:
    import signal

    if _writers:
        waiting.append(number)
        if not _writers:  # the last one left just now
            _deliver()
    elif callable(handler := _handlers[number]):
        handler(number, frame)
    else:
        signal.signal(number, handler)
        signal.raise_signal(number)


def _deliver() -> None:
    import signal

    numbers = dict.fromkeys(waiting)
    waiting.clear()
    for number in numbers:
        # Sent to the process, it also wakes the main thread. Windows would end the process instead.
        os.kill(os.getpid(), number) if os.name == "posix" else signal.raise_signal(number)
