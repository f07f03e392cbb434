"""Definitions as anchored ranges, for `outline`, `symbol` and grep's `block`."""

from collections.abc import Sequence

from ...errors import Code, HashlineError, invalid, quoted
from ...syntax.languages import OUTLINE_NAMES, language_of
from ...syntax.outline import Definition, definitions
from ...workspace.open_file import Line, View

OUTLINE_BYTES = 10 << 20
LABEL_WIDTH = 160
_DEEPEST = 16


def definitions_in(view: View) -> list[Definition]:
    language = language_of(view.name, view.text.utf8(0, 1)[0])
    if not language or not language.outlines:
        raise invalid(
            f"{view.name} is in no language with outlines ({', '.join(OUTLINE_NAMES)}). Use grep, or read it by offset."
        )
    if view.text.size > OUTLINE_BYTES:
        raise HashlineError(Code.TOO_LARGE, f"{view.name} is over the limit of 10 MiB for outlines. Use grep.")
    return definitions(language, view.text.plain())


def named(view: View, symbol: str) -> list[Definition]:
    """The definitions whose qualified name is, or ends with, `symbol`. There is at least one."""
    found = definitions_in(view)
    for wanted in symbol.strip(), symbol.strip().replace("::", ".").replace("#", ".").removesuffix("()"):
        matching = [d for d in found if d.name == wanted or d.name.endswith("." + wanted)]
        if matching:
            return matching
    from difflib import get_close_matches

    names = {d.name.rpartition(".")[2].lower(): d.name for d in found} | {d.name.lower(): d.name for d in found}
    nearest = dict.fromkeys(names[name][:80] for name in get_close_matches(symbol[:200].lower(), names, 8, 0))
    advice = f"Nearest: {', '.join(list(nearest)[:5])}." if nearest else "It has none."
    raise invalid(f"{view.name} has no definition named {quoted(symbol)}. {advice}")


def listing(
    view: View, found: Sequence[Definition], start: int, limit: int, symbol: str | None
) -> tuple[str | None, str, list[Line]]:
    """Outline rows for the definitions from line `start` on: the body, the footer and the rows as values."""
    room = view.config.read_max_bytes
    rows, lines, previous = list[str](), list[Line](), -1
    view.ledger.looked()
    for definition in found:
        if definition.first < start:
            continue
        content = view.text.utf8(definition.label, definition.label + 1)[0]
        label = content[: 8 * LABEL_WIDTH].decode(errors="replace").strip()
        if cut := len(label) > LABEL_WIDTH or len(content) > 8 * LABEL_WIDTH:
            label = label[:LABEL_WIDTH] + "..."
        label = "  " * min(0 if symbol else definition.depth, _DEEPEST) + label
        room -= len(label.encode()) + 2 * (len(str(definition.last + 1)) + view.config.hash_length + 3)
        if rows and (room < 0 or len(rows) >= limit):
            onward = max(definition.first, previous + 1) + 1
            return "\n".join(rows), f"(Outline capped. Use offset={onward} to continue.)", lines
        if definition.whole_lines:
            anchor = f"{view.issue(definition.first)}..{view.issue(definition.last)}"
        else:
            anchor = view.issue(definition.label)
        view.mark_labelled(definition.label, len(content), whole=not cut)
        rows.append(f"{anchor}:{label}")
        lines.append(Line(int(anchor.partition("#")[0]), anchor, label))
        previous = definition.first
    footer = (
        f"({len(rows)} definition(s) named {quoted(symbol)}. Add its first line as offset to read one.)"
        if symbol
        else f"(Outline - {len(rows)} definitions, total {view.text.count} lines)"
    )
    return "\n".join(rows) or None, footer, lines
