"""What looks wrong in an edit, but may be meant. A warning never blocks or alters it."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from ...config import Config
from ...syntax.languages import Language, Unparsable, language_of
from ...text.affixes import common_prefix
from ...text.compose import indent_unit
from ...text.lines import Text
from ...text.splice import Change, Splice
from ...workspace.open_file import OpenFile
from ...workspace.transaction import FileChange
from .look_alikes import LOOK_ALIKES, name_of

SYNTAX_BYTES = 512 << 10
_LINE_BYTES = 2000  # of a longer line, only this much is looked at
_REPEAT_LINES = 40
_MOST_SPLICES = 2000


def for_change(file: OpenFile, file_change: FileChange, config: Config, is_typed: bool) -> list[str]:
    """`is_typed`: the new text is checked too. One that goes into many files needs that only once."""
    if not file_change.after or not file_change.placed:
        return []
    change, name = file_change.lines, file_change.target.name
    language = file.language if file_change.before and not file_change.renamed_from else _language(name, change.after)
    found = []
    if config.syntax_check and language and max(change.after.size, change.before.size // 2) <= SYNTAX_BYTES:
        from ...syntax.check import new_error

        if error := new_error(language, change.before.plain(), change.after.plain()):
            found.append(f"new syntax error at line {error[0] + 1} of {name}: {error[1]}")
    is_makefile = is_typed and re.fullmatch(r"(?i)(?:gnu)?makefile.*|.*\.mk", os.path.basename(name))
    for splice, at in change.placed[: _MOST_SPLICES * is_typed]:
        if splice.author and splice.lines:
            typed = _Typed(change, splice, at, name, language)
            indent = (is_makefile and typed.spaces_in_recipe()) or typed.lost_indent()
            found += filter(None, [typed.repeat(), typed.escapes(), indent, typed.look_alike()])
    found += _orphaned_comments(file, change, name)
    return [f"Warning: {message}" for message in found]


def for_indent(file: OpenFile, start: int, stop: int, indent: int) -> list[str]:
    if not indent:
        return []
    lines = file.text.raw(start, stop)
    unit, where = indent_unit(lines), f"lines {start + 1}-{stop} of {file.name}"
    depths = {len(line) - len(line.lstrip(unit)) for line in lines if line.strip()}
    if len({max(depth + indent, 0) for depth in depths}) < len(depths):
        return [f"Warning: indent {indent} flattened the nesting of {where}: some had only {min(depths)}."]
    if file.language and file.text.size <= SYNTAX_BYTES and stop - start > 1:
        from ...syntax.strings import continued_lines

        inside = [line for line in continued_lines(file.language, file.text.plain()) if start <= line < stop]
        if any(lines[line - start].strip() for line in inside):
            return [f"Warning: indent also changed the inside of a string or heredoc, in {where}."]
    return []


class _Typed:
    """Lines that the model wrote, in their new place."""

    def __init__(self, change: Change, splice: Splice, at: int, name: str, language: Language | None) -> None:
        self._change, self._splice, self._at, self._name, self._language = change, splice, at, name, language
        self._stop = at + len(splice.lines)

    def repeat(self) -> str | None:
        """A block that repeats the lines beside it, as when `end` was forgotten."""
        (before, _, after), (start, stop, lines, *_) = self._change, self._splice
        reach = min(len(lines), _REPEAT_LINES) + 4
        beside = after.contents(max(self._at - reach, 0), self._at)
        beside += after.contents(self._stop, min(self._stop + reach, after.count))
        if set(filter(None, after.contents(self._at, self._stop))).isdisjoint(beside):
            return None
        for step, inside, outside, old_inside in (
            (1, self._stop - 1, self._stop, stop - 1),
            (-1, self._at, self._at - 1, start),
        ):
            ours = _filled(after, inside, -step, len(lines))
            theirs = _filled(after, outside, step, _REPEAT_LINES, len(ours))
            for size in range(len(theirs), 0, -1):
                block = [text for _, text in theirs[:size]]
                if [text for _, text in ours[:size]][::-1] != block:
                    continue
                was_so = [text for _, text in _filled(before, old_inside, -step, stop - start)[:size]][::-1] == block
                touches = abs(ours[size - 1][0] - theirs[0][0]) == 1
                if not was_so and (touches or self._is_telling(block, is_whole=size == len(ours))):
                    new, old = sorted(at for at, _ in ours[:size]), sorted(at for at, _ in theirs[:size])
                    verb = "repeats" if size == 1 else "repeat"
                    return f"new {_lines(new)} of {self._name} {verb} {_lines(old)}. Check that both belong."
                break
        return None

    def _is_telling(self, block: Sequence[bytes], is_whole: bool) -> bool:
        """An inserted function ends like the one above it, and starts with the decorator of the one below."""
        return self._splice.start < self._splice.stop or (is_whole and len(block) > 1)

    def escapes(self) -> str | None:
        if len(self._splice.lines) > 1 or b"\\n" not in (line := self._splice.lines[0][:_LINE_BYTES]):
            return None
        code = re.sub(rb"""(["'`])(?:\\.|(?!\1).)*+\1|/(?:\\.|[^/\s])++/""", b"", line)
        old = self._change.before.utf8(self._splice.start - 1, self._splice.start + 2)
        if re.search(rb"[^\\\s]\\n(?:  |\\t|\w.*\\n|\w+ [=\w])", code) and not any(b"\\n" in each for each in old):
            return f'line {self._at + 1} of {self._name} holds "\\n" as two characters, not as a line break.'
        return None

    def spaces_in_recipe(self) -> str | None:
        pairs = zip(self._change.after.utf8(self._at - 1, self._stop), self._splice.lines, strict=False)
        for line, (above, text) in enumerate(pairs, self._at):
            in_recipe = above.startswith(b"\t") or re.match(rb"[^\s#=:][^#=]*:(?![:=]?=)", above)
            if in_recipe and re.match(rb" +(?!#|ifn?(?:eq|def)|else|endif)\S", text) and not above.endswith(b"\\"):
                return f"line {line + 1} of {self._name} starts with spaces, but a recipe needs a tab."
        return None

    def lost_indent(self) -> str | None:
        (before, _, after), (start, stop, lines, *_) = self._change, self._splice
        if start == stop or lines[0][:1].isspace() or (old := before.head(start, _LINE_BYTES))[:1] not in (b" ", b"\t"):
            return None
        if self._language and self._language.name == "HTML":  # in <pre>, a tag often comes to stand before the spaces
            return None
        # A whole block that moves out is meant, and so is a line whose head has changed.
        heads = [text for _, text in _filled(after, self._at - 1, -1, 10, 1)]
        stays_under = heads == [text for _, text in _filled(before, start - 1, -1, 10, 1)]
        is_nested = any(text[:1].isspace() or text.endswith((b":", b"{", b"(", b"[")) for text in heads)
        moves_out = len(lines) > 1 and stop - start > 1 and _indent(lines[1]) < _indent(before.head(start + 1, 500))
        is_retyped = (
            common_prefix(old.strip(), lines[0]) >= min(len(old.strip()), 4) and old.strip() != lines[0].strip()
        )
        if stays_under and is_nested and is_retyped and not moves_out:
            return f"line {self._at + 1} of {self._name} has lost its indentation."
        return None

    def look_alike(self) -> str | None:
        """In a line that was retyped for another reason."""
        (before, _, after), (start, stop, lines, *_) = self._change, self._splice
        if not 0 < stop - start <= 200 or len(lines) > 200 or b"".join([*before.raw(start, stop), *lines]).isascii():
            return None
        olds = [before.head(line, _LINE_BYTES).decode(errors="replace") for line in range(start, stop)]
        news = [after.head(line, _LINE_BYTES).decode(errors="replace") for line in range(self._at, self._stop)]
        folding = str.maketrans(LOOK_ALIKES)
        if "\n".join(olds).translate(folding) == "\n".join(news).translate(folding):
            return None
        swaps = chain(
            ((index, odd, LOOK_ALIKES[odd]) for _, index, odd in _made_plain(olds, news)),
            ((index, LOOK_ALIKES[odd], odd) for index, _, odd in _made_plain(news, olds)),
        )
        for index, had, has in swaps:
            return f"line {self._at + index + 1} of {self._name} now has {name_of(has)} where it had {name_of(had)}."
        return None


def _made_plain(odd_lines: Sequence[str], plain_lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each look-alike of the first lines that is plain in the second, after its line's index in both."""
    folding = str.maketrans(LOOK_ALIKES)
    for index, line in enumerate(odd_lines):
        for found in re.finditer(f"[{''.join(LOOK_ALIKES)}]", line):
            around = line[max(found.start() - 4, 0) : found.end() + 4]
            if not any(around in other for other in plain_lines):
                plain = around.translate(folding)
                yield from ((index, at, found[0]) for at, other in enumerate(plain_lines) if plain in other)


def _orphaned_comments(file: OpenFile, change: Change, name: str) -> Iterator[str]:
    """A doc comment whose definition was deleted or moved away without it."""
    language, before = file.language, change.before
    if not language or not language.is_code or not language.outlines or before.size > SYNTAX_BYTES:
        return
    touched = {splice.stop for splice, _ in change.placed}
    cuts = [
        (splice.start, splice.stop, at)
        for splice, at in change.placed
        if not splice.lines
        and splice.start not in touched
        and _ends_comment(before.head(splice.start - 1, 500), language)
    ]
    if not cuts:
        return
    from ...syntax.outline import definitions

    try:
        found = definitions(language, before.plain())
    except Unparsable:
        return
    for start, stop, at in cuts:
        if any(each.first < start <= each.label and each.last < stop for each in found):
            yield f"the comment that ends at line {at} of {name} is left without its definition."


def _ends_comment(line: bytes, language: Language) -> bool:
    return line.rstrip().endswith(b"*/") or line.lstrip().startswith(language.line_comments)


def _filled(text: Text, first: int, step: int, reach: int, most: int = _REPEAT_LINES) -> list[tuple[int, bytes]]:
    """The lines that are not blank, going from `first` by `step` for at most `reach` lines."""
    reach = min(reach, most + 4)
    start, stop = (first, min(first + reach, text.count)) if step > 0 else (max(first - reach + 1, 0), first + 1)
    lines = [(at, line) for at, line in enumerate(text.contents(start, stop), start) if line and not line.isspace()]
    return lines[::step][:most]


def _indent(line: bytes) -> int:
    return len(line[:500]) - len(line[:500].lstrip())


def _lines(numbers: Sequence[int]) -> str:
    return f"line {numbers[0] + 1}" if len(numbers) == 1 else f"lines {numbers[0] + 1}-{numbers[-1] + 1}"


def _language(name: str, text: Text) -> Language | None:
    return language_of(name, text.head(0, 256))
