"""Runs parsers where they can do no harm.

ast-grep holds the GIL and has no time limit. Its recovery from errors can take minutes on 8 KB, and some scanners
abort the process. So only small and orderly sources are parsed here. The rest go to a helper process, which is kept
for the next call, ends itself when a job overruns, and exits when its input closes.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple

from .records import Unparsable

if TYPE_CHECKING:
    from subprocess import Popen

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")

_TAME_BYTES = 16 << 10
_TAME_DEPTH = 24
_TAME_UNPAIRED = 4
_TAME_HEREDOCS = 16
_BLOCK = 64  # words of four bytes
_TAME_VARIETY = 10  # distinct words in a block
_NO_BRACKETS = bytes(byte for byte in range(256) if byte not in b"()[]{}")
# Real code takes under a microsecond a byte. The clock is the wall's, so leave room for a busy machine.
_BASE_SECONDS = 2.0
_SECONDS_PER_BYTE = 4e-6
_RETIRING_BYTES = 1 << 20  # after a larger job, a helper would sit on its memory
_MAX_IDLE = 2
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"

_idle: dict[int, list["Popen[bytes]"]] = {}  # by process, since a fork must not share its parent's helpers


def is_tame(source: bytes) -> bool:
    """Whether it is small, varied and has its brackets in pairs. The inputs that do harm fail one of these."""
    if len(source) > _TAME_BYTES or source.count(b"<<") > _TAME_HEREDOCS:
        return False
    words = memoryview(source)[: len(source) & ~3].cast("I")
    if any(len(set(words[end - _BLOCK : end])) < _TAME_VARIETY for end in range(_BLOCK, len(words), 2 * _BLOCK)):
        return False
    brackets = source.translate(None, _NO_BRACKETS)
    for _ in range(_TAME_DEPTH):
        if len(brackets) <= _TAME_UNPAIRED:
            return True
        brackets = brackets.replace(b"()", b"").replace(b"[]", b"").replace(b"{}", b"")
    return False


def safely(sources: tuple[bytes, ...], job: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    """The result of a job that parses these sources. Raises `Unparsable` if it overran or crashed."""
    if _serving or all(map(is_tame, sources)):
        return job(*arguments)
    import pickle

    size = sum(map(len, sources))
    idle = _idle.setdefault(os.getpid(), [])
    helper, reusable = _take(idle), False
    assert helper.stdin and helper.stdout
    try:
        pickle.dump((_BASE_SECONDS + _SECONDS_PER_BYTE * size, job, arguments), helper.stdin)
        helper.stdin.flush()
        outcome: _Result | Exception = pickle.load(helper.stdout)
        reusable = size < _RETIRING_BYTES and len(idle) < _MAX_IDLE
    except (OSError, EOFError, pickle.UnpicklingError):
        raise Unparsable("its parser ran out of time or crashed") from None
    finally:
        if reusable:
            idle.append(helper)
        else:
            _end(helper)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


_serving = False


def serve() -> None:
    """The helper's side."""
    import faulthandler
    import pickle

    global _serving
    _serving = True
    while True:  # until the EOFError
        seconds, job, arguments = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(seconds, exit=True)  # its watchdog needs no GIL
        try:
            outcome = job(*arguments)
        except Exception as error:
            outcome = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(outcome, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _take(idle: list["Popen[bytes]"]) -> "Popen[bytes]":
    import atexit
    from subprocess import DEVNULL, PIPE, Popen

    with suppress(IndexError):
        while (helper := idle.pop()).poll() is not None:
            _end(helper)
        return helper
    atexit.unregister(_end_idle)
    atexit.register(_end_idle)
    package = os.path.abspath(sys.modules[__name__.partition(".")[0]].__path__[0])
    # No relative entry: the working directory holds a user's files, which must not be imported.
    paths = [*filter(os.path.isabs, sys.path), os.path.dirname(package)]
    command = [sys.executable, "-I", "-S", "-c", _START, *paths]
    try:
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=os.path.dirname(sys.executable))
    except OSError as error:
        raise Unparsable(f"its parser could not start ({error.strerror})") from None


def _end(helper: "Popen[bytes]") -> None:
    with suppress(OSError), helper:
        helper.kill()


def _end_idle() -> None:
    for helper in _idle.pop(os.getpid(), ()):
        _end(helper)
