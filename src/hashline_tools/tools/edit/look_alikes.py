"""Characters that are hard to see, or to tell apart."""

from itertools import islice

from ...text.intervals import Span
from ...text.lines import Text

# A character, and the plain one that it is taken for.
LOOK_ALIKES = {
    **dict.fromkeys("‘’‛′", "'"),
    **dict.fromkeys("“”„″", '"'),
    **dict.fromkeys("‐‑‒–—−", "-"),
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
    **dict(zip("，：；（）！？", ",:;()!?", strict=True)),
}
_BLANKS = " \t\r\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"
_SEARCHED_BYTES = 4 << 20


def unseen_difference(text: Text, span: Span, old: str) -> tuple[int, str] | None:
    """The line where `old` would match but for characters that are hard to see, and the first of them."""
    from unicodedata import normalize

    if text.size > _SEARCHED_BYTES and span[1] - span[0] > 1000:
        return None
    lines = text.plain(*span)[:_SEARCHED_BYTES].decode(errors="replace")
    folding = {**str.maketrans(LOOK_ALIKES), **dict.fromkeys(map(ord, _BLANKS))}
    folding |= {code: None for code, plain in folding.items() if plain == " "}
    for form in "NFC", "NFD":
        if (at := lines.find(other := normalize(form, old))) >= 0 and other != old:
            return span[0] + lines.count("\n", 0, at), f"The file has its accents in Unicode form {form}."
    if not (wanted := old.translate(folding)) or (at := lines.translate(folding).find(wanted)) < 0:
        return None
    kept = (index for index, character in enumerate(lines) if folding.get(ord(character), True))
    theirs = next(islice(kept, at, None))
    ours = next(index for index, character in enumerate(old) if folding.get(ord(character), True))
    # From the first character that shows: onwards, and then back over the indentation.
    for index in *range(ours, len(old)), *reversed(range(ours)):
        there = theirs + index - ours
        if (found := lines[there : there + 1] if there >= 0 else "") != old[index]:
            where = span[0] + lines.count("\n", 0, max(min(there, len(lines) - 1), theirs))
            return where, f"Line {where + 1} has {name_of(found)} where yours has {name_of(old[index])}."
    return None


def name_of(character: str) -> str:
    from unicodedata import name

    known = {"": "nothing", "\n": "a line end", "\t": "a tab", " ": "a space"}.get(character)
    if known or (character.isascii() and character.isprintable()):
        return known or f'"{character}"'
    return f"U+{ord(character):04X} {name(character, '')}".strip()
