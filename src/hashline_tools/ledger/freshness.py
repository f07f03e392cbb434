"""Whether an outside change refuses the next edit of a file.

It refuses the first. The retry is judged on its own lines, so that a file which never holds still can be edited.
"""

from enum import Enum, IntEnum, auto


class Event(Enum):
    CHANGED = auto()  # outside the session
    READ = auto()  # by read or grep
    REFUSED = auto()  # for the outside change
    SENT_TO_READ = auto()  # the same, and the refusal asked for a read
    EDITED = auto()


class Freshness(IntEnum):
    UNSEEN = auto()
    CURRENT = auto()
    OUTDATED = auto()
    RETRYING = auto()
    REREAD = auto()  # after a refusal, in place of the retry
    OUTDATED_AGAIN = auto()
    RESTLESS = auto()  # retrying, and a read does not end that

    @property
    def is_outdated(self) -> bool:
        return self in (Freshness.OUTDATED, Freshness.OUTDATED_AGAIN)

    def after(self, event: Event) -> "Freshness":
        return Freshness.CURRENT if event is Event.EDITED else _TRANSITIONS.get((self, event), self)


# Any other event leaves the state as it is.
_TRANSITIONS = {
    (Freshness.UNSEEN, Event.READ): Freshness.CURRENT,
    (Freshness.CURRENT, Event.CHANGED): Freshness.OUTDATED,
    (Freshness.OUTDATED, Event.READ): Freshness.CURRENT,
    (Freshness.OUTDATED, Event.REFUSED): Freshness.RETRYING,
    (Freshness.OUTDATED, Event.SENT_TO_READ): Freshness.RESTLESS,
    (Freshness.RETRYING, Event.READ): Freshness.REREAD,
    (Freshness.REREAD, Event.CHANGED): Freshness.OUTDATED_AGAIN,
    (Freshness.OUTDATED_AGAIN, Event.READ): Freshness.REREAD,
    (Freshness.OUTDATED_AGAIN, Event.REFUSED): Freshness.RESTLESS,
    (Freshness.OUTDATED_AGAIN, Event.SENT_TO_READ): Freshness.RESTLESS,
}
