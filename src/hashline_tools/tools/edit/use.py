"""What an op does with the lines that it names."""

from enum import Enum, auto


class Use(Enum):
    KEEPS = auto()  # it moves, copies, wraps or patches them as they are now
    APPENDS = auto()
    PREPENDS = auto()
    SHIFTS = auto()  # it moves, copies or wraps them, and indents them
    DELETES = auto()
    REWRITES = auto()  # from what the model last saw, which could also bring back what has been deleted since

    @property
    def discards(self) -> bool:
        return self in (Use.DELETES, Use.REWRITES)
