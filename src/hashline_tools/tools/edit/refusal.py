"""A refused edit as text: why, then the rows that the retry needs."""

from collections.abc import Sequence

from ...errors import Code, HashlineError
from ...text.intervals import Span, merged
from ...workspace.open_file import Fit, View
from .ops import Problem

REPLY_CHARACTERS = 8000
_READS_ROOM = 700
_ROWS_ROOM = 2500  # kept from the reasons, if the retry needs rows
_PRECEDENCE = list(Code)
_ABOUT_THE_FILE = (Code.NOT_OBSERVED, Code.STALE_VERSION)

Wanted = dict[View, list[Span]]


def refusal(problems: Sequence[Problem], several_files: bool) -> HashlineError:
    ranked = sorted(problems, key=lambda problem: _PRECEDENCE.index(problem.code))
    room = REPLY_CHARACTERS - _READS_ROOM
    needs_rows = any(problem.rows and not _self_contained(problem) for problem in ranked)
    reasons, listed = _reasons(ranked, room - _ROWS_ROOM * needs_rows, several_files)
    needed, helpful, focus = Wanted(), Wanted(), dict[View, dict[int, int]]()
    for index, problem in enumerate(ranked):
        if (view := problem.view) and (problem.rows or problem.code in _ABOUT_THE_FILE):
            wanted = helpful if index < listed and _self_contained(problem) else needed
            wanted.setdefault(view, []).extend(problem.rows)
            focus.setdefault(view, {}).update(problem.focus)
    rows, missing = _rows(needed, helpful, focus, room - sum(len(line) + 1 for line in reasons), several_files)
    for code, _, _, view, *_ in ranked:
        if view and code is Code.STALE_VERSION:
            view.ledger.refused(names_a_read=view in missing)
    for view in focus:
        view.ledger.looked()
    lines = ["Nothing was written.", *reasons]
    if rows:
        lines += ["Check the current rows, then resend the whole call with their anchors:", *rows]
    if missing:
        lines.append(f"{'More rows' if rows else 'The rows'} do not fit. Before you resend, read {_reads(missing)}.")
    elif focus and not rows:
        lines.append("Resend the whole call.")
    return HashlineError(ranked[0].code, "\n".join(lines))


def _self_contained(problem: Problem) -> bool:
    """Whether the message is enough for the retry, so that its rows are only there to be checked."""
    return bool(problem.named) or problem.code is Code.STALE_VERSION


def _reasons(problems: Sequence[Problem], room: int, several_files: bool) -> tuple[list[str], int]:
    """A line for each op, as far as `room` goes, and how many problems that covers."""
    lines, previous = list[str](), None
    for listed, (_, message, op, view, _, named, _) in enumerate(problems):
        where = f" in {view.name}" if view and several_files else ""
        subject = "" if op is None else f"edits[{op}]{where}: "
        continues = subject and subject == previous
        text = (f" {message}" if continues else subject + message)[: REPLY_CHARACTERS // 2]
        if (room := room - len(text) - 1) < 0 and lines:
            return [*lines, f"({len(problems) - listed} more problems are not listed.)"], listed
        lines.append(lines.pop() + text if continues else text)
        previous = subject
        for line in named:
            assert view
            view.issue(line)
    return lines, len(problems)


def _rows(
    needed: Wanted, helpful: Wanted, focus: dict[View, dict[int, int]], room: int, several_files: bool
) -> tuple[list[str], Wanted]:
    """The rows that fit, and the needed spans that do not."""
    everything = {view: needed.get(view, []) + helpful.get(view, []) for view in focus}
    # The first that fits, of (rows, neighbours on each side, long lines whole). Only a whole line may be replaced.
    layouts = [(everything, 1, True), (everything, 0, True), (needed, 0, True)] if needed else []
    layouts += [(everything, 1, False), (everything, 0, False), (needed or helpful, 0, False)]
    for wanted, pad, whole in layouts:
        fits = {view: Fit(room, room) if whole and view in needed else view.excerpts(focus[view]) for view in wanted}
        spans = {view: _clamped(view, wanted[view], pad) for view in wanted}
        if sum(view.cost(spans[view], fits[view], room) + len(view.name) + 2 for view in spans) <= room:
            break
    lines, missing = list[str](), Wanted()
    for view, fit in fits.items():
        heading, shown = f"{view.name}:" if several_files else "", []
        # Short spans first: one long interior must not crowd out every anchor.
        for start, stop in sorted(spans[view], key=lambda span: span[1] - span[0] > 50):
            if room > 0 and (rows := view.show(start, stop, room - len(heading), fit)).texts:
                shown.append((start, str(rows)))
                room -= len(shown[-1][1]) + len("\n...\n")
                start = rows.stop
            if start < stop and view in needed:
                missing.setdefault(view, []).append((start, stop))
        if shown:
            lines += filter(None, [heading, "\n...\n".join(text for _, text in sorted(shown))])
            room -= len(heading) + 1
    return lines, missing


def _clamped(view: View, spans: list[Span], pad: int) -> list[Span]:
    count = view.text.count
    return merged((max(min(start, count - 1) - pad, 0), min(stop + pad, count)) for start, stop in spans)


def _reads(missing: Wanted) -> str:
    """Spans that lie close together share a read, and no read asks for more than a page."""
    reads = []
    for view, spans in missing.items():
        page, pages = view.config.read_limit, list[Span]()
        for start, stop in sorted(spans):
            if pages and start - pages[-1][1] < 200 and stop - pages[-1][0] <= page:
                start = pages.pop()[0]
            pages += [(first, min(first + page, stop)) for first in range(start, stop, page)[:50]]
        reads += [f"{view.name} offset={start + 1} limit={stop - start}" for start, stop in pages]
    listed, room = "; ".join(reads), _READS_ROOM - 300
    return listed if len(listed) <= room else listed[:room].rpartition("; ")[0] + "; and so on for the other places"
