"""The tags of HTML, and of Vue and Svelte components. A scan, since the HTML grammar repairs what it reads."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ..difference import Difference
from ..languages import language_of
from ..positions import Lines, code_only, indent_of
from ..records import Definition, Error, Language, Unparsable

# A template's braces may hold any character, and more braces.
_BRACES = rb"\{(?:[^{}]|" * 10 + rb"\{\}" + rb")*+\}" * 10
_TAG = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(/?)([a-zA-Z][\w:.-]*+)((?:=\s*+(?:"[^"]*+"|'[^']*+')|%s|[^<>])*+)>?""" % _BRACES, re.S
)
_ID = re.compile(rb"""\sid=["']?([\w:.-]++)""")
_OTHER_SCRIPT = re.compile(rb"""\s(?:type|lang)=(?!["']?(?:module|[jt]sx?|(?:\w+/)?(?:java|type)script)\b)""")
_VOID = frozenset(b"area base br col embed hr img input link meta param source track wbr".split())
_RAW = frozenset(b"script style textarea title".split())
_END_OPTIONAL = frozenset(
    b"body caption colgroup dd dt head html li optgroup option p rp rt tbody td tfoot th thead tr".split()
)
_LANDMARKS = frozenset(
    b"article aside body dialog footer form head header main nav script section style table template".split()
)


class _Element(NamedTuple):
    opener: re.Match[bytes]
    closer: re.Match[bytes]

    @property
    def tag(self) -> bytes:
        return self.opener[2].lower()

    @property
    def is_script(self) -> bool:
        return self.tag == b"script" and not _OTHER_SCRIPT.search(self.opener[3])


def scripts(source: bytes) -> bytes:
    return _scripts_among(_scan(source)[0], source)


def new_error(_: Language, difference: Difference) -> Error | None:
    """A tag without its partner, in a file that had none. A template may well open what another closes."""
    before, after = difference.before, difference.after
    if not (faults := _scan(after)[1]) or not before.strip() or _scan(before)[1]:
        return None
    offset, message = faults[0]
    return difference.line_nearest(offset), message


def new_component_error(language: Language, difference: Difference) -> Error | None:
    from ..grammars import flaws

    return new_error(language, difference) or flaws.new_error(language, difference)


def definitions(_: Language, source: bytes) -> Iterator[Definition]:
    """Landmarks, elements with an id, and the definitions in scripts."""
    (elements, faults), lines = _scan(source), Lines(source)
    scripted = _script_definitions(_scripts_among(elements, source))[::-1]
    ends: list[int] = []
    for element in elements:
        opener, closer = element
        identifier = _ID.search(opener[3])
        if not identifier and element.tag not in _LANDMARKS:
            continue
        while ends and ends[-1] <= opener.start():
            ends.pop()
        line, last = lines.at(opener.start()), lines.at(closer.end() - 1)
        starts_line = opener.start() - lines.starts[line] == indent_of(lines.texts[line])
        ends_line = re.compile(rb"[ \t]*+(?:<!--(?>.*?-->)[ \t]*+)?(?:\n|\Z)").match(source, closer.end())
        # Where tags do not pair up, or a template's blocks cross them, the indentation must vouch for the range.
        certain = not faults or indent_of(lines.texts[line]) == indent_of(lines.texts[last])
        commented = starts_line and line and re.fullmatch(rb"\s*+<!--(?>.*?-->)\s*+", lines.texts[line - 1])
        name = (identifier[1] if identifier else element.tag).decode()
        whole = bool(starts_line and ends_line and certain)
        yield Definition(name, len(ends), line - bool(commented), last, line, whole)
        ends.append(closer.end())
        while element.is_script and scripted and scripted[-1].label <= last:
            inner = scripted.pop()
            yield inner._replace(depth=inner.depth + len(ends))


def _script_definitions(code: bytes) -> list[Definition]:
    javascript = language_of("script.js", b"")
    assert javascript and javascript.outliner
    with suppress(Unparsable):  # a template's script need not be JavaScript yet
        return list(javascript.outliner(javascript, code)) if code.strip(b" \n;") else []
    return []


def _scripts_among(elements: list[_Element], source: bytes) -> bytes:
    return code_only(source, ((each.opener.end(), each.closer.start()) for each in elements if each.is_script))


def _scan(source: bytes) -> tuple[list[_Element], list[tuple[int, str]]]:
    """The elements that are closed, in file order; and the offset of each tag without a partner, with a message."""
    elements: list[_Element] = []
    faults: list[tuple[int, str]] = []
    opened: list[re.Match[bytes]] = []
    counts: Counter[bytes] = Counter()

    def abandon(opener: re.Match[bytes]) -> None:
        if opener[2].lower() not in _END_OPTIONAL:
            faults.append((opener.start(), f'missing "</{opener[2].decode()}>"'))

    offset = 0
    while match := _TAG.search(source, offset):
        offset, tag = match.end(), (match[2] or b"").lower()
        # A component such as `<Input>` is neither void nor raw.
        if not tag or match[3].endswith(b"/") or (tag in _VOID and not match[2].istitle()):
            continue
        if not match[1]:
            opened.append(match)
            counts[tag] += 1
            if match[2] in _RAW:
                closer = re.compile(rb"(?i)</%s\b" % tag).search(source, offset)
                offset = closer.start() if closer else len(source)
        elif counts[tag]:
            while (opener := opened.pop())[2].lower() != tag:
                counts[opener[2].lower()] -= 1
                abandon(opener)
            counts[tag] -= 1
            elements.append(_Element(opener, match))
        else:
            faults.append((match.start(), f'unexpected "</{match[2].decode()}>"'))
    for opener in opened:
        abandon(opener)
    return sorted(elements, key=lambda element: element.opener.start()), faults
