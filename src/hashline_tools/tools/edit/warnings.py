"""What looks wrong in an edit. A warning never blocks or alters it."""

from collections.abc import Iterator

from ...text.splice import Change
from ...workspace.open_file import View

SYNTAX_BYTES = 512 << 10


def warnings_for(view: View, change: Change) -> Iterator[str]:
    if view.config.syntax_check and change.after.size <= SYNTAX_BYTES:
        yield from _new_syntax_error(view.name, change)
    for line, neighbour in _doubled_lines(change):
        yield f"Warning: new line {line + 1} of {view.name} repeats line {neighbour + 1}. Check that both belong."


def _doubled_lines(change: Change) -> Iterator[tuple[int, int]]:
    before, placed, after = change
    for (start, stop, lines, _, author), at in placed:
        if not author or not lines:
            continue
        above, *new, below = after.utf8(at - 1, at + len(lines) + 1)
        edges = (new[0], above, at, at - 1, start - 1), (new[-1], below, at + len(new) - 1, at + len(new), stop - 1)
        for ours, beside, line, neighbour, old_pair in edges:
            if ours == beside and ours.strip() and (start == stop or before.utf8(old_pair, old_pair + 2) != [ours] * 2):
                yield line, neighbour


def _new_syntax_error(name: str, change: Change) -> Iterator[str]:
    from ...syntax.languages import language_of

    if change.before.size <= 2 * SYNTAX_BYTES and (language := language_of(name, change.after.utf8(0, 1)[0])):
        from ...syntax.check import new_error

        if error := new_error(language, change.before.plain(), change.after.plain()):
            yield f"Warning: new syntax error at line {error[0] + 1} of {name}: {error[1]}"
