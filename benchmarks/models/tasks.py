"""A seeded list of tasks, spread evenly over kinds and file sizes."""

from collections.abc import Mapping
from contextlib import suppress
from random import Random
from typing import NamedTuple

from .corpus import Files
from .kinds import KINDS, Unfit

SIZES = {"40-199 lines": range(40, 200), "200-999 lines": range(200, 1000), "1,000-5,000 lines": range(1000, 5001)}
BYSTANDERS = 5
_TRIES = 300


class Task(NamedTuple):
    number: int
    kind: str
    size: str  # of the file that the task was made from
    package: str
    request: str
    before: Files
    after: Files


def tasks(packages: Mapping[str, Files], count: int, seed: int) -> list[Task]:
    """A shorter list is the start of a longer one. A kind and size that no file fits is left out."""
    sizes = list(SIZES)
    cells = [(kind, sizes[(lap + n) % len(sizes)]) for lap in range(len(sizes)) for n, kind in enumerate(KINDS)]
    found: list[Task] = []
    while cells and len(found) < count:
        kind, size = cell = cells.pop(0)
        if task := _task(packages, len(found) + 1, kind, size, seed):
            found.append(task)
            cells.append(cell)
    return found


def _task(packages: Mapping[str, Files], number: int, kind: str, size: str, seed: int) -> Task | None:
    random = Random(f"{seed} {number}")
    fitting = {
        name: paths
        for name, package in packages.items()
        if (paths := [path for path, text in package.items() if text.count("\n") in SIZES[size]])
    }
    for _ in range(_TRIES if fitting else 0):
        name = random.choice(list(fitting))
        package = packages[name]
        with suppress(Unfit):
            request, before, after = KINDS[kind](random, package, random.choice(fitting[name]))
            if before != after:
                others = {path: package[path] for path in random.sample(list(package), min(BYSTANDERS, len(package)))}
                return Task(number, kind, size, name, request, others | before, others | after)
    return None
