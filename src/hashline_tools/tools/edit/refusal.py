"""A refused edit as text: why, the rows that the next call needs, and that call."""

from collections.abc import Sequence

from ...errors import Code, HashlineError
from ...ledger.blocks import Nesting
from ...ledger.freshness import Event
from ...ledger.ledger import Showing
from ...text.intervals import Span, merged
from ...workspace.open_file import OpenFile
from ..reply import GAP, Clip, Mention, Reply
from . import confirmations
from .call import EditCall
from .plan import Plan
from .problems import REPEAT, Problem
from .result import REPLY_CHARACTERS

_CLOSING_ROOM = 800  # for the next call, and for what the session puts in front
_ROWS_ROOM = 2500  # kept from the reasons, if the retry needs rows
_LONG_SPAN = 50
_PRECEDENCE = list(Code)

Wanted = dict[OpenFile, list[Span]]
Layout = dict[OpenFile, tuple[list[Span], Clip]]


def refusal(plan: Plan, call: EditCall) -> HashlineError:
    problems = sorted(plan.problems, key=lambda problem: _PRECEDENCE.index(problem.code))
    several_files = len(plan.keys) > 1 or len(plan.drafts) > 1
    reply = Reply(plan.workspace.config, REPLY_CHARACTERS - _CLOSING_ROOM, Showing.REFUSAL)
    listed = _add_reasons(reply, problems, several_files)
    needed, helpful, focus = _wanted(problems, listed)
    layout, all_fit = _layout(reply, needed, helpful, focus)
    only_doubts = listed == len(problems) and all(problem.doubt is not None for problem in problems)
    confirmable = only_doubts and all_fit and bool(plan.drafts) and plan.wording.offers_confirm
    heading = (
        "Current rows:" if confirmable else "Check the current rows, then resend the whole call with their anchors:"
    )
    has_rows, missing = _add_rows(reply, heading, layout, needed, several_files)
    if missing:
        reads = f"{_reads(plan, missing)}, and use the anchors shown there"
        reply.frame(f"\n{'More rows' if has_rows else 'The rows'} do not fit. Before you resend, read {reads}.")
    elif confirmable:
        path = call.file_path or next(iter(plan.drafts.values())).file.name
        answer = plan.wording.whole_call(path, {"op": "confirm", "id": confirmations.make(plan, call)}, call.dry_run)
        is_repeat = any(problem.message is REPEAT for problem in problems)
        condition = "Only to apply it a second time" if is_repeat else "If the edit is right as sent"
        reply.frame(f"\n{condition}, send just: {answer}")
    elif only_doubts and not has_rows:
        reply.frame("\nResend the whole call.")
    text = reply.finish()
    for problem in problems:
        if problem.file and problem.code is Code.STALE_VERSION:
            problem.file.ledger.happened(Event.SENT_TO_READ if problem.file in missing else Event.REFUSED)
    return HashlineError(problems[0].code, text)


def _add_reasons(reply: Reply, problems: Sequence[Problem], several_files: bool) -> int:
    """A line for each op, as far as the room goes. Returns how many problems that covers."""
    keep, previous = _ROWS_ROOM * any(problem.needed for problem in problems), None
    for listed, (_, message, op, file, _, _, named, _, _) in enumerate(problems):
        subject = "" if op is None else f"edits[{op}]{f' in {file.name}' if file and several_files else ''}: "
        lead = " Also, " if subject and subject == previous else "\n" * bool(listed) + subject
        mentions = [Mention(file, named)] if file and named else []
        if not reply.add_if_room((lead + message)[: REPLY_CHARACTERS // 2], *mentions, keep=keep * bool(listed)):
            reply.add(f"\n({len(problems) - listed} more problems are not listed.)")
            return listed
        previous = subject
    return len(problems)


def _wanted(problems: Sequence[Problem], listed: int) -> tuple[Wanted, Wanted, dict[OpenFile, dict[int, int]]]:
    needed, helpful, named = Wanted(), Wanted(), dict[OpenFile, set[int]]()
    focus: dict[OpenFile, dict[int, int]] = {}
    for index, problem in enumerate(problems):
        if (file := problem.file) and (problem.needed or problem.helpful):
            # Where the message did not fit, its rows must stand in for it.
            is_told = index < listed or not problem.named
            if rows := [*problem.needed, *(() if is_told else problem.helpful)]:
                needed.setdefault(file, []).extend(rows)
            helpful.setdefault(file, []).extend(problem.helpful)
            named.setdefault(file, set()).update(problem.named if problem.doubt else ())
            focus.setdefault(file, {}).update(problem.focus)
    for file, lines in named.items():
        helpful[file] += [(head, head + 1) for head in Nesting(file.text, file.is_config).heads_of(sorted(lines))]
    return needed, helpful, focus


def _layout(
    reply: Reply, needed: Wanted, helpful: Wanted, focus: dict[OpenFile, dict[int, int]]
) -> tuple[Layout, bool]:
    """The fullest layout that fits, and whether it has all the rows that are needed."""
    everything = {file: needed.get(file, []) + helpful.get(file, []) for file in focus}
    # Each is: the rows, neighbours on each side, long lines whole. Only a whole line may be replaced.
    choices = [(everything, 1, True), (everything, 0, True), (needed, 0, True)] if needed else []
    choices += [(everything, 1, False), (everything, 0, False), (needed or helpful, 0, False)]
    whole, room = Clip(reply.room, reply.room), reply.room - 100
    for wanted, pad, is_whole in choices:
        layout = {
            file: (_clamped(file, spans, pad), whole if is_whole and file in needed else reply.excerpts(focus[file]))
            for file, spans in wanted.items()
        }
        if sum(reply.cost(file, *layout[file]) + len(file.name) + 3 for file in layout) <= room:
            return layout, True
    return layout, not needed


def _add_rows(reply: Reply, heading: str, layout: Layout, needed: Wanted, several_files: bool) -> tuple[bool, Wanted]:
    """Whether any were shown, and the needed spans that were not."""
    missing, opening = Wanted(), f"\n{heading}"
    # One long interior must not crowd out every anchor, so room is kept for the short spans after it.
    short = {
        (file, span): reply.cost(file, [span], clip) + len(file.name) * several_files
        for file, (spans, clip) in layout.items()
        for span in spans[:400]
        if span[1] - span[0] <= _LONG_SPAN
    }
    keep = sum(short.values())
    for file, (spans, clip) in layout.items():
        lead = opening + f"\n{file.name}:" * several_files + "\n"
        for start, stop in spans:
            keep -= short.get((file, (start, stop)), 0)
            rows = reply.add_rows(file, (start, stop), clip, lead, keep=keep * (stop - start > _LONG_SPAN))
            if rows:
                lead, opening = GAP, ""
            if rows.stop < stop and file in needed:
                missing.setdefault(file, []).append((rows.stop, stop))
    return not opening, missing


def _clamped(file: OpenFile, spans: list[Span], pad: int) -> list[Span]:
    count = file.text.count
    return merged((max(min(start, count - 1) - pad, 0), min(stop + pad, count)) for start, stop in spans)


def _reads(plan: Plan, missing: Wanted) -> str:
    """Spans that lie close together share a read, and no read asks for more than a page."""
    reads, page = [], plan.workspace.config.read_limit
    for file, spans in missing.items():
        pages = list[Span]()
        for start, stop in spans:
            if pages and start - pages[-1][1] < 200 and stop - pages[-1][0] <= page:
                start = pages.pop()[0]
            pages += [(first, min(first + page, stop)) for first in range(start, stop, page)[:50]]
        reads += [plan.wording.read(file.name, offset=start + 1, limit=stop - start) for start, stop in pages]
    listed, room = "; ".join(reads), _CLOSING_ROOM // 2
    return listed if len(listed) <= room else listed[:room].rpartition("; ")[0] + "; and so on for the other places"
