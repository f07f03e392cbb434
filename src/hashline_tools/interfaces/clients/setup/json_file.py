"""A settings file in JSON, with or without comments. Removing what was added gives back the same bytes."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ....errors import invalid
from ....syntax.formats.json import blanked

Keys = Sequence[str | int]

_decode = json.JSONDecoder().raw_decode
_GAP = re.compile(r"[\s,:]*")


class _Span(NamedTuple):
    key: str | int
    start: int  # of the key, if it has one
    value: int
    end: int


class Document:
    def __init__(self, text: str) -> None:
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self._take(text)
        self._step = next(iter(re.findall(r'\n([ \t]+)"', self._plain)), "  ")

    def get(self, keys: Keys) -> Any:
        """None if it is not there."""
        span = self._find(keys)
        return span and _decode(self._plain, span.value)[0]

    def source(self, keys: Keys) -> str | None:
        span = self._find(keys)
        return span and self.text[span.value : span.end]

    def set_source(self, keys: Keys, source: str) -> None:
        span = self._find(keys)
        assert span
        self._splice(span.value, span.end, source)

    def put(self, keys: Sequence[str], value: object) -> None:
        if span := self._find(keys):
            self.set_source(keys, self._written(value, self._indent_at(span.start)))
        elif not keys:
            gap = self.newline * bool(self.text.rpartition("\n")[2].strip("\ufeff \t"))
            self._take(self.text + gap + self._written(value, ""))
        elif self._find(keys[:-1]):
            self._add(keys[:-1], dict, f"{json.dumps(keys[-1])}: ", value)
        else:
            self.put(keys[:-1], {keys[-1]: value})

    def append(self, keys: Sequence[str], value: object) -> None:
        self._add(keys, list, "", value) if self._find(keys) else self.put(keys, [value])

    def remove(self, keys: Keys) -> None:
        span, parent = self._find(keys), self._find(keys[:-1])
        assert span and parent
        siblings = self._members(parent)
        after, index = self._comma_after(span), siblings.index(span)
        comma = self._comma_after(siblings[index - 1]) if after is None and index else after
        start = len(self.text[: span.start].rstrip())
        # A comment above must not swallow what follows on this line.
        if self._plain[start - 1].isspace() and self._plain[span.end :].partition("\n")[0].strip(" ,\t\r"):
            start = span.start
        text = self.text
        for first, stop in sorted([(start, span.end), *([(comma, comma + 1)] if comma else [])], reverse=True):
            text = text[:first] + text[stop:]
        self._take(text)

    def _add(self, keys: Keys, kind: type, label: str, value: object) -> None:
        if not (parent := self._find(keys)) or not isinstance(self.get(keys), kind):
            raise invalid(
                f'has a "{".".join(map(str, keys))}" that is not {"a list" if kind is list else "an object"}.'
            )
        last = next(reversed(self._members(parent)), None)
        outer, place = self._indent_at(parent.start), len(self.text[: parent.end - 1].rstrip())
        has_lines = "\n" in self.text[parent.value : parent.end]
        if last and not has_lines:
            added = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            indent = self._indent_at(last.start) if last else outer + self._step
            added = f"{self.newline}{indent}{label}{self._written(value, indent)}"
            added += f"{self.newline}{outer}" * (not has_lines)
        if last and self._comma_after(last) is None:
            self._splice(last.end, place, f",{self.text[last.end : place]}{added}")
        else:
            self._splice(place, place, added + "," * bool(last))

    def _find(self, keys: Keys) -> _Span | None:
        span = self._root
        for key in keys:
            # Of two with one key, the last counts.
            span = span and next((found for found in reversed(self._members(span)) if found.key == key), None)
        return span

    def _members(self, parent: _Span) -> list[_Span]:
        members, at, opener = list[_Span](), parent.value + 1, self._plain[parent.value]
        while opener in "[{" and (start := self._past_gap(at)) < parent.end - 1:
            key, at = _decode(self._plain, start) if opener == "{" else (len(members), start)
            at = _decode(self._plain, value := self._past_gap(at))[1]
            members.append(_Span(key, start, value, at))
        return members

    def _past_gap(self, at: int) -> int:
        gap = _GAP.match(self._plain, at)
        return gap.end() if gap else at

    def _comma_after(self, span: _Span) -> int | None:
        gap = blanked(self.text[span.end : self._past_gap(span.end)].encode()).decode()
        return span.end + gap.index(",") if "," in gap else None

    def _indent_at(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _written(self, value: object, indent: str) -> str:
        return json.dumps(value, indent=self._step, ensure_ascii=False).replace("\n", self.newline + indent)

    def _splice(self, start: int, stop: int, text: str) -> None:
        self._take(self.text[:start] + text + self.text[stop:])

    def _take(self, text: str) -> None:
        self.text, self._root = text, None
        self._plain = re.sub("^\ufeff", " ", blanked(text.encode()).decode())
        if self._plain.strip():
            try:
                is_object = isinstance(json.loads(self._plain), dict)
            except json.JSONDecodeError as error:
                raise invalid(f"is not valid JSON, at line {error.lineno}: {error.msg}.") from None
            except RecursionError:
                raise invalid("is nested too deeply.") from None
            if not is_object:
                raise invalid("does not hold a JSON object.")
            start = self._past_gap(0)
            self._root = _Span("", start, start, len(self._plain.rstrip()))
