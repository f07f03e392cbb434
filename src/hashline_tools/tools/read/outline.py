"""Definitions as anchored ranges, for `outline`, `symbol` and grep's `block`."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat

from ...errors import Code, HashlineError, invalid, quoted
from ...ledger.anchors import name_of
from ...syntax.languages import OUTLINE_NAMES, Unparsable
from ...syntax.outline import Definition, definitions
from ...workspace.open_file import OpenFile
from ..reply import Labels, Line, Mention, Reply

OUTLINE_BYTES = 10 << 20
LABEL_WIDTH = 160
_DEEPEST = 16
_OUTLINES_KEPT = 8
_BATCH = 200

# An outline is usually followed by a read of one symbol after another.
_recent: dict[object, list[Definition]] = {}


def definitions_in(file: OpenFile) -> list[Definition]:
    otherwise = "Use grep, or read it by offset."
    if not file.language or not file.language.outlines:
        raise invalid(f"{file.name} is in no language with outlines ({', '.join(OUTLINE_NAMES)}). {otherwise}")
    if file.text.size > OUTLINE_BYTES:
        raise HashlineError(Code.TOO_LARGE, f"{file.name} is over the limit of 10 MiB for outlines. {otherwise}")
    key = file.language.name, file.text.digest, file.text.form.encoding.name
    if (found := _recent.pop(key, None)) is None:
        try:
            found = definitions(file.language, file.text.plain())
        except Unparsable as error:
            raise invalid(f"{file.name} has no outline: {error}. {otherwise}") from None
    _recent[key] = found
    for old in list(_recent)[:-_OUTLINES_KEPT]:
        _recent.pop(old, None)
    return found


def named(file: OpenFile, symbol: str) -> list[Definition]:
    """The definitions whose qualified name is, or ends with, `symbol`. There is at least one."""
    found = definitions_in(file)
    for wanted in symbol.strip(), symbol.strip().replace("::", ".").replace("#", ".").removesuffix("()"):
        matching = [d for d in found if d.name == wanted or d.name.endswith("." + wanted)]
        if matching:
            return matching
    from difflib import get_close_matches

    names = {d.name.rpartition(".")[2].lower(): d.name for d in found} | {d.name.lower(): d.name for d in found}
    nearest = dict.fromkeys(names[name][:80] for name in get_close_matches(symbol[:200].lower(), names, 8, 0))
    advice = f"Nearest: {', '.join(list(nearest)[:5])}." if nearest else "It has none."
    raise invalid(f"{file.name} has no definition named {quoted(symbol)}. {advice}")


def listing(
    reply: Reply, file: OpenFile, found: Sequence[Definition], limit: int, symbol: str | None
) -> tuple[list[Line], str]:
    """Add a row for each definition that fits. Returns the rows as values, and the footer."""
    lines, previous, mentioned, whole, cut = list[Line](), -1, list[int](), list[int](), list[int]()
    reply.add(Mention(file, mentioned), Labels(file, whole, cut))  # filled in as the rows fit
    for definition, ends, anchor in _with_anchors(file, found):
        content = file.text.head(definition.label, 8 * LABEL_WIDTH + 1)
        label = content.decode(errors="replace").strip()
        if is_cut := len(label) > LABEL_WIDTH or len(content) > 8 * LABEL_WIDTH:
            label = label[:LABEL_WIDTH] + "..."
        label = "  " * min(0 if symbol else definition.depth, _DEEPEST) + label
        row = f"{anchor}{file.row_form.gap}{label}\n"
        if lines and (len(lines) >= limit or reply.size_of(row) > reply.room):
            return lines, f"\n(Outline capped. Use offset={max(definition.first, previous + 1) + 1} to continue.)"
        reply.add(row)
        mentioned += ends
        (cut if is_cut else whole).append(definition.label)
        lines.append(Line(ends[0] + 1, anchor, label))
        previous = definition.first
    footer = (
        f"({len(lines)} definition(s) named {quoted(symbol)}. Add its first line as offset to read one.)"
        if symbol
        else f"(Outline - {len(lines)} definitions, total {file.text.count} lines)"
    )
    return lines, "\n" * bool(lines) + footer


def _with_anchors(file: OpenFile, found: Sequence[Definition]) -> Iterator[tuple[Definition, tuple[int, ...], str]]:
    """Each with the lines that its row names. In batches, since a listing may stop long before the last."""
    for start in range(0, len(found), _BATCH):
        batch = found[start : start + _BATCH]
        all_ends = [(each.first, each.last) if each.whole_lines else (each.label,) for each in batch]
        names = map(name_of, file.codes_at([*chain(*all_ends)]), repeat(file.row_form.mark))
        for definition, ends in zip(batch, all_ends, strict=True):
            yield definition, ends, "..".join(islice(names, len(ends)))
