"""Work in forked processes, so that a hang, a crash or a changed limit stays there."""

import ctypes
import multiprocessing
import resource
import sys
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection

from .trial import Trial

Work = Callable[[Trial], object]

_M_ARENA_MAX = -8
_FORK = multiprocessing.get_context("fork")


def in_children(trial: Trial, *works: Work) -> None:
    """Run all at once, each on a trial of its own, and add what they found to `trial`."""
    running = []
    for work in works:
        receiver, sender = _FORK.Pipe(duplex=False)
        own = Trial(trial.directory, trial.random.getrandbits(32), trial.long)
        process = _FORK.Process(target=_report, args=(work, own, sender))
        process.start()
        sender.close()
        running.append((work, process, receiver))
    deadline = time.monotonic() + trial.size(60, 600)
    for work, process, receiver in running:
        try:
            if trial.require(receiver.poll(max(deadline - time.monotonic(), 0)), "a process hung", work):
                trial.absorb(receiver.recv())
        except EOFError:
            trial.require(False, "a process died", work)
        process.kill()
        process.join()


def cap_memory(more: int) -> None:
    """Let this process, and any that it starts, grow by only `more` bytes. Only Linux enforces it."""
    if sys.platform == "linux":
        # Or each thread reserves 64 MiB of addresses, which the cap would count as used.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        with open("/proc/self/statm") as usage:
            size = int(usage.read().split()[0]) * resource.getpagesize() + more
        resource.setrlimit(resource.RLIMIT_AS, (size, size))


def _report(work: Work, trial: Trial, sender: Connection) -> None:
    try:
        work(trial)
    except Exception:
        trial.require(False, "a traceback", traceback.format_exc(-4))
    sender.send(trial)
