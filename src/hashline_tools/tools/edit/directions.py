"""Where a refusal points when an anchor is not found. None of this ever aims an edit."""

import re
from collections.abc import Sequence
from itertools import islice

from ...errors import Code
from ...ledger.anchors import ALPHABET, Anchor, letters_in
from ...text.intervals import Span
from ...text.lines import Text
from ...workspace.open_file import OpenFile
from .problems import Problems

NEARBY = 2
AMBIGUOUS_WITHIN = 5
CANDIDATES = 5
STATEMENT_REACH = 20

_PLACES_NAMED = 4


def never_issued(problems: Problems, file: OpenFile, anchor: Anchor) -> None:
    if not file.ledger.is_seen:
        file.bar(anchor)
        return
    count, line = file.text.count, anchor.line
    around = range(max(line - AMBIGUOUS_WITHIN, 0), min(line + AMBIGUOUS_WITHIN + 1, count))
    fits = [near for near in around if not problems.are_many and letters_in(file.anchor(near)) == anchor.letters]
    file.bar(anchor)
    if fits and line not in fits:
        numbers = ", ".join(str(near + 1) for near in fits)
        message = f"{anchor.name} was never issued, and its hash fits line {numbers}, not {line + 1}."
        problems.add(Code.AMBIGUOUS, message, file, [(near, near + 1) for near in (*fits, line)])
        return
    why = f", and the file has {count} lines." if line >= count else "."
    if fits and (earlier := [old for old, now in _bearing(file, anchor.letters) if now == line]):
        why = f". Do not renumber anchors: {earlier[0].name.replace('#', file.row_form.mark)} follows its line."
    line = min(line, count - 1)
    problems.add(Code.STALE_ANCHOR, f"{anchor.name} was never issued for this file{why}", file, [(line, line + 1)])


def lost(problems: Problems, file: OpenFile, anchor: Anchor, line_id: int) -> int:
    """Returns roughly where the line stood."""
    place = None if problems.are_many else file.ledger.identity.place_of(line_id)
    line = max(min(anchor.line if place is None else place, file.text.count - 1), 0)
    if (other := file.ledger.namesake_of(anchor.code, 0)) is not None:
        message = f"{anchor.name} is out of use. The line that you moved here with it is {file.anchor(other)}."
        problems.add(Code.STALE_ANCHOR, message, file, [(other, other + 1)])
        return line
    if name := next((name for first, stop, name in file.ledger.departures if first <= line_id < stop), None):
        problems.add(Code.STALE_ANCHOR, f"you have moved the line of {anchor.name} to {name}. Its anchor went with it.")
        return line
    statement = [] if problems.are_many or not file.text.count else [_statement(file.text, line)]
    own, message = file.ledger.own, f"the line of {anchor.name} has changed or cannot be found again."
    if place is not None and own.tidied[file.ledger.identity.id_at(line)]:
        message = f"a formatter has rewritten the line of {anchor.name}."
    elif place is not None and own.written[file.ledger.identity.id_at(line)]:
        message += f" You have since written line {line + 1}."
    problems.add(Code.STALE_ANCHOR, message, file, [(line - NEARBY, line + NEARBY + 1)], helpful=statement)
    return line


def at_lines(places: Sequence[Span]) -> str:
    """Such as `, at lines 3, 7-9`. Nothing if there are no places."""
    listed = ", ".join(f"{start + 1}" + f"-{stop}" * (stop > start + 1) for start, stop in places[:_PLACES_NAMED])
    plural, more = "s" * (not listed.isdigit()), " and more" * bool(places[_PLACES_NAMED:])
    return f", at line{plural} {listed}{more}" if places else ""


def garbled(problems: Problems, file: OpenFile, message: str, written: str) -> None:
    """Something that is no anchor, with the rows that it could mean."""
    number, mark, letters = written.strip().upper().partition("#")
    if digits := re.match(r"[0-9]{1,10}", number):
        lines = [int(digits[0]) - 1]
    else:
        letters = re.split("[: ]", letters if mark else number)[0]
        is_hash = re.fullmatch(f"[{ALPHABET}]{{2,8}}", letters) and not problems.are_many
        lines = sorted({line for _, line in _bearing(file, letters)})[:CANDIDATES] if is_hash else []
    lines = [max(min(line, file.text.count - 1), 0) for line in lines or [0]]
    hint = "; a range is POS..END" if written.count("#") > 1 else ""
    message = f"{message} Copy one from a row, such as {' or '.join(map(file.anchor, lines))}{hint}."
    problems.add(Code.INVALID_ARGS, message, file, helpful=[(line, line + 1) for line in lines], named=lines)


def _bearing(file: OpenFile, letters: str) -> list[tuple[Anchor, int]]:
    """The anchors with this hash that are still good, and their lines."""
    ledger, found = file.ledger, []
    for anchor in islice(ledger.issued.with_letters(letters), 2000):
        issue = ledger.issued.find(anchor)
        is_good = issue and issue.latest >= ledger.retired[issue.line_id]
        if issue and is_good and (line := ledger.identity.line_of(issue.line_id)) is not None:
            found.append((anchor, line))
    return found


def _statement(text: Text, line: int) -> Span:
    """The lines that brackets, or a leading dot or operator, tie to this one, as when a formatter wraps it."""
    first, stop = max(line - STATEMENT_REACH, 0), min(line + STATEMENT_REACH + 1, text.count)
    codes = [re.sub(rb'"[^"]*"|\'[^\']*\'', b"", text.head(at, 2000)).strip() for at in range(first, stop)]
    opened, ties = list[int](), list[Span]()
    for at, code in enumerate(codes, first):
        for bracket in re.findall(rb"[][()]|\{$|^\}", code):
            if bracket in b"([" or (bracket == b"{" and (opened or re.search(rb"(?:[=:,]|import|return) ?\{$", code))):
                opened.append(at)
            elif bracket != b"{" and opened:
                ties.append((opened.pop(), at + 1))
        if re.match(rb"\.\w|\?\.|&&|\|\||[?:+] ", code) or (
            at > first and codes[at - first - 1].endswith((b"\\", b"="))
        ):
            ties.append((at - 1, at + 1))
    start, end = line, line + 1
    for low, high in [*ties, *reversed(ties)]:
        if low < end and high > start:
            start, end = min(start, low), max(end, high)
    return start, end
