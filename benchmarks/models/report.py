"""The attempts as Markdown."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from hashline_tools.errors import counted

from ..tables import table
from .attempt import EXACT, FAILURES, Attempt
from .chance import sign_test, wilson
from .editors import RIVAL
from .endpoint import FAULTS
from .kinds import KINDS
from .tasks import SIZES

Columns = Mapping[str, Sequence[Attempt]]  # by editor, in the order of the tasks


def report(attempts: Sequence[Attempt], editors: Sequence[str]) -> None:
    everything = {editor: [each for each in attempts if each.editor == editor] for editor in editors}
    print("\nEvery attempt:")
    rows = {"Attempts": len, **{outcome.capitalize(): _count(outcome) for outcome in (EXACT, *FAILURES)}}
    rows |= {f"Not scored: {fault}": _count(fault) for fault in FAULTS}
    _table("Outcome", everything, rows | {"Retries that got through": lambda some: sum(a.retries for a in some)})

    # Editors are compared on the same tasks only.
    scored = Counter(each.task.number for each in attempts if each.is_scored)
    shared = {name: [a for a in some if scored[a.task.number] == len(editors)] for name, some in everything.items()}
    sample = shared[editors[0]]
    if not sample:
        print("No task was scored for every editor, so there is no result.")
        return
    print(f"The {counted(len(sample), 'task')} scored for every editor:")
    _table("Result", shared, _RESULTS)
    _pairs(shared)
    groups = [group for group in (*KINDS, *SIZES) if _within(sample, group)]
    _table("Exact", shared, {group: lambda some, group=group: _exact(_within(some, group)) for group in groups})
    if causes := sorted({cause for some in shared.values() for each in some for cause in each.refusals}):
        _table("Refusals", shared, {c: lambda some, c=c: sum(each.refusals[c] for each in some) for c in causes})


def _pairs(shared: Columns) -> None:
    for editor, some in shared.items():
        if editor != RIVAL:
            pairs = Counter((a.outcome == EXACT, b.outcome == EXACT) for a, b in zip(some, shared[RIVAL], strict=True))
            wins, losses = pairs[True, False], pairs[False, True]
            print(f"- Exact with {editor} only: {wins}. With {RIVAL} only: {losses}. p = {sign_test(wins, losses):.2g}")


def _table(title: str, columns: Columns, rows: Mapping[str, Callable[[Sequence[Attempt]], object]]) -> None:
    table([title, *columns], [[label, *(str(cell(some)) for some in columns.values())] for label, cell in rows.items()])


def _within(some: Sequence[Attempt], group: str) -> list[Attempt]:
    return [each for each in some if group in (each.task.kind, each.task.size)]


def _count(outcome: str) -> Callable[[Sequence[Attempt]], int]:
    return lambda some: sum(each.outcome == outcome for each in some)


def _exact(some: Sequence[Attempt]) -> str:
    return f"{_count(EXACT)(some)} of {len(some)}"


def _success(some: Sequence[Attempt]) -> str:
    exact = _count(EXACT)(some)
    low, high = wilson(exact, len(some))
    return f"{_exact(some)}, {exact / len(some):.0%} ({low:.0%} to {high:.0%})"


def _tokens(figure: str) -> Callable[[Sequence[Attempt]], str]:
    def mean(some: Sequence[Attempt]) -> str:
        figures = [getattr(turn, figure) for each in some for turn in each.usage]
        return "not reported" if None in figures else f"{sum(figures) / len(some):,.0f}"

    return mean


_RESULTS: dict[str, Callable[[Sequence[Attempt]], str]] = {
    "Exact (95% interval)": _success,
    "Calls refused": lambda some: f"{sum(a.refusals.total() for a in some)} of {sum(a.calls for a in some)}",
    "Turns a task": lambda some: f"{sum(len(each.usage) for each in some) / len(some):.1f}",
    "Prompt tokens a task": _tokens("prompt"),
    "Of those, cached": _tokens("cached"),
    "Completion tokens a task": _tokens("completion"),
}
