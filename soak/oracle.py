"""The true history of a file, and the verdict on an edit. It shares no code with Hashline.

A tool sees only bytes, and the same bytes can have two histories: put `}` `x` before a `}`, or `x` `}`
after it. An *explanation* of a change pairs old lines with equal new ones, and it is the simpler the more
neighbouring lines it keeps together. An edit that misses is *ambiguous* only if an explanation at least as
simple as the true one makes it right. Any other miss is a violation.
"""

from collections.abc import Iterable
from enum import Enum
from itertools import groupby, pairwise, product
from math import inf

from .changes import Line, Lines


class Verdict(Enum):
    RIGHT = 0
    AMBIGUOUS = 1
    WRONG = 2


class Version:
    """The file at a moment when the session looked at it."""

    def __init__(self, lines: Lines, previous: "Version | None", outside: bool) -> None:
        self.lines = lines
        self.previous = previous
        self.outside = outside  # whether another program made it from `previous`
        self.number: int = previous.number + 1 if previous else 0
        self.place = {line.id: at for at, line in enumerate(lines)}
        self.with_text: dict[str, list[int]] = {}
        for at, line in enumerate(lines):
            self.with_text.setdefault(line.text, []).append(at)
        self._rivals: dict[tuple[int, int, int], bool] = {}

    def since(self, earlier: "Version") -> list["Version"]:
        """The versions after `earlier`, up to this one."""
        return [] if self is earlier or not self.previous else [*self.previous.since(earlier), self]

    def could_be(self, old: int, new: int, length: int = 1) -> bool:
        """Whether an explanation as simple as the truth takes `length` lines at `old` to `new`."""
        if (key := (old, new, length)) not in self._rivals:
            assert self.previous
            self._rivals[key] = self.outside and _has_rival(self.previous, self, old, new, length)
        return self._rivals[key]

    def passes_off(self, line_id: int) -> bool:
        """Whether this change could as well have put a twin where it put that line, as when equal lines are swapped."""
        if not self.previous or (new := self.place.get(line_id)) is None:
            return False
        twins = self.previous.with_text.get(self.lines[new].text, [])
        return any(self.previous.lines[old].id != line_id and self.could_be(old, new) for old in twins)


def _has_rival(before: Version, after: Version, old: int, new: int, length: int) -> bool:
    """Tries the truth with one stretch of equal lines around `old` and `new` paired up instead."""
    shift, ends = new - old, (len(before.lines), len(after.lines))

    def equal(at: int) -> bool:
        inside = 0 <= at < ends[0] and 0 <= at + shift < ends[1]
        return inside and before.lines[at].text == after.lines[at + shift].text

    if not all(map(equal, range(old, old + length))):
        return False
    truth = {at: after.place[line.id] for at, line in enumerate(before.lines) if line.id in after.place}
    truth |= {-1: -1, ends[0]: ends[1]}
    sources = {to: at for at, to in truth.items()}

    def is_seam(at: int) -> bool:
        """Whether the truth changes course just before `at`, in either version."""
        return _step(truth, at) != 1 or _step(sources, at + shift) != 1

    first, stop = old, old + length
    while equal(first - 1):
        first -= 1
    while equal(stop):
        stop += 1
    starts = [at for at in range(first, old + 1) if at == first or is_seam(at)]
    stops = [at for at in range(old + length, stop + 1) if at == stop or is_seam(at)]
    least = _together(truth)
    return any(_together(_repaired(truth, sources, range(*span), shift)) >= least for span in product(starts, stops))


def _step(pairs: dict[int, int], at: int) -> int | None:
    return pairs[at] - pairs[at - 1] if at in pairs and at - 1 in pairs else None


def _together(pairs: dict[int, int]) -> int:
    return sum(pairs.get(at + 1) == to + 1 for at, to in pairs.items())


def _repaired(truth: dict[int, int], sources: dict[int, int], stretch: range, shift: int) -> dict[int, int]:
    """Each line of `stretch` goes `shift` further; the line that it displaces takes its former place."""
    pairs, sources = dict(truth), dict(sources)
    for at in stretch:
        former, displaced = pairs.pop(at, None), sources.pop(at + shift, None)
        if former is not None:
            sources.pop(former, None)
        if displaced is not None:
            pairs.pop(displaced, None)
        if former is not None and displaced is not None:
            pairs[displaced], sources[former] = former, displaced
        pairs[at], sources[at + shift] = at + shift, at
    return pairs


class History:
    def __init__(self, lines: Lines) -> None:
        self.now = Version(lines, None, False)
        self._added: dict[int, Version] = {}  # unshown lines from outside, by id
        # Old lines that an outside change brought together, and which of the two must still be shown.
        self._joined: dict[tuple[int, int], tuple[Version, set[int]]] = {}
        # Lines that own edits wrote or moved, until a read or refusal shows them: when, and what moved with them.
        self._own: dict[int, tuple[Version, frozenset[int]]] = {}

    def advance(self, lines: Lines, *, outside: bool, moved: frozenset[int] = frozenset()) -> None:
        before, self.now = self.now, Version(lines, self.now, outside)
        if not outside:
            self._own |= {
                line.id: (self.now, moved) for line in lines if line.id not in before.place or line.id in moved
            }
        if outside:
            self._added |= {line.id: self.now for line in lines if line.id not in before.place}
            self._note_joins(before)

    def _note_joins(self, before: Version) -> None:
        """A removal must be shown by both lines beside it; a move by the edge of the shorter block."""
        shifts = groupby(enumerate(self.now.lines), lambda pair: before.place.get(pair[1].id, inf) - pair[0])
        blocks = [[line.id for _, line in block] for _, block in shifts]
        for upper, lower in pairwise(blocks):
            above, below = upper[-1], lower[0]
            if above in before.place and below in before.place:
                between = before.lines[before.place[above] + 1 : before.place[below]]
                removal = between and not any(line.id in self.now.place for line in between)
                unshown = {above, below} if removal else {above if len(upper) < len(lower) else below}
                self._joined[above, below] = self.now, unshown

    def shown(self, places: Iterable[int]) -> None:
        """By a read or a refusal. An edit's result settles nothing."""
        ids = {self.now.lines[at].id for at in places}
        for line_id in ids:
            self._added.pop(line_id, None)
            self._own.pop(line_id, None)
        for _, unshown in self._joined.values():
            unshown -= ids

    def landing(self, issued: Version, at: int, landed: int) -> Verdict:
        """Whether the line that stood at `at` in `issued` is now at `landed`, perhaps reformatted."""
        line = issued.lines[at]
        if self.now.lines[landed].id == line.id or _is_made_of(self.now.lines[landed], line):
            return Verdict.RIGHT
        possible, before = {at}, issued
        for version in self.now.since(issued):
            equal = version.with_text.get(line.text, [])
            possible = {
                new
                for old, new in product(possible, equal)
                if version.lines[new].id == before.lines[old].id or version.could_be(old, new)
            }
            before = version
        return Verdict.AMBIGUOUS if landed in possible else Verdict.WRONG

    def overwriting(self, start: int, stop: int) -> Verdict:
        """Whether `start..stop` is free of outside changes that were never shown. Its ends came with their anchors."""
        ids, inner = ({line.id for line in self.now.lines[start + cut : stop - cut]} for cut in (0, 1))
        unseen = [(self._added[line_id], line_id, 1) for line_id in inner & self._added.keys()]
        unseen += [
            (version, above, 2)
            for (above, below), (version, unshown) in self._joined.items()
            if unshown and above in ids and self.now.place.get(below) == self.now.place[above] + 1 and below in ids
        ]
        for version, line_id, length in unseen:
            assert version.previous
            new = version.place[line_id]
            equal = version.previous.with_text.get(version.lines[new].text, [])
            is_hidden = length == 1 and any(later.passes_off(line_id) for later in self.now.since(version))
            if not is_hidden and not any(version.could_be(old, new, length) for old in equal):
                return Verdict.WRONG
        return Verdict.AMBIGUOUS if unseen else Verdict.RIGHT

    def reformatting(self, start: int, stop: int, ends: Lines) -> Verdict:
        """Where an end was reformatted, whether all that was made of it has been shown, and lies in `start..stop`."""
        for end in ends:
            made = [at for at, line in enumerate(self.now.lines) if _is_made_of(line, end)]
            if any(start <= at < stop for at in made) and not all(
                start <= at < stop and self.now.lines[at].id not in self._added for at in made
            ):
                return Verdict.WRONG
        return Verdict.RIGHT

    def discarding(self, start: int, stop: int, issued: Version) -> Verdict:
        """Whether `start..stop` is free of what own edits put there after `issued`, and was never shown."""
        verdict, first = Verdict.RIGHT, self.now.lines[start].id
        for line in self.now.lines[start:stop] if stop - start > 1 else ():
            version, moved = self._own.get(line.id, (issued, frozenset()))
            if version.number > issued.number and first not in moved:
                # An outside change can pass such a line off as an older twin.
                twinned = (v.outside and len(v.with_text.get(line.text, ())) != 1 for v in self.now.since(version))
                is_alone = len(version.with_text[line.text]) == 1 and not any(twinned)
                if is_alone or not any(v.outside for v in self.now.since(version)):
                    return Verdict.WRONG
                verdict = Verdict.AMBIGUOUS
        return verdict

    def is_plain_to_see(self, issued: Version, at: int) -> bool:
        """Whether the line was always there, and each outside change left it unique and under the same lines."""
        line, before = issued.lines[at], issued
        for version in self.now.since(issued):
            if line.id not in version.place:
                return False
            if version.outside and len(before.with_text[line.text]) + len(version.with_text[line.text]) > 2:
                return False
            if version.outside and not _stays_in_its_block(before, version, line.id):
                return False
            before = version
        return True


def _is_made_of(line: Line, earlier: Line) -> bool:
    """One that was changed back is judged as any other with the same text."""
    return earlier.id in line.made_of and line.text != earlier.text


def _stays_in_its_block(before: Version, after: Version, line_id: int) -> bool:
    """Strict: nothing has changed from the line up to an unindented one, nor among the headers above."""

    def above(version: Version) -> list[int]:
        earlier = version.lines[: version.place[line_id] + 1]
        top = max((at for at, line in enumerate(earlier) if line.text[:1].isalpha()), default=0)
        headers = [at for at, line in enumerate(earlier) if line.text.startswith("[") and line.text.endswith("]")]
        return [line.id for line in earlier[min(top, *headers[-1:], top) :]]

    ids = above(after)
    return above(before) == ids and len(before.with_text[after.lines[after.place[ids[0]]].text]) == 1
