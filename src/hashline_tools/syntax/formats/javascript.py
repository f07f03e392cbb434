"""Valid JavaScript and TypeScript that their grammars reject."""

from ..grammars.gaps import Gap, bridged
from ..positions import blank, word

# A reserved word as a JSX attribute.
_GAPS: tuple[Gap, ...] = ((rb"\s(class|for|default|in)=", word),)
_TYPE_GAPS: tuple[Gap, ...] = (
    # Modifiers, as in `<in out T>` and `<const T>`; `export type * from`.
    (rb"[<,]\s*+((?:in +out|in|out|const) ++)(?=[A-Z]\w*+\s*+(?:[,>=]|extends\b))", blank),
    (rb"export (type) \*", blank),
    # The module in `import("./m").T` and `typeof import("./m")`.
    (rb"(import\((?:'[^'\n]*+'|\"[^\"\n]*+\")\))", word),
    # Type arguments on a template's tag: styled.div<T>`...`.
    (rb"(<(?<=[\w)]<)(?!/)(?:=>|[^<>`]|<(?:=>|[^<>`]|<[^<>`]*+>)*+>)++>)(?=`)", blank),
)


def bridge(source: bytes) -> bytes:
    return _bridged(source, _GAPS)


def bridge_types(source: bytes) -> bytes:
    return _bridged(source, _TYPE_GAPS)


def _bridged(source: bytes, gaps: tuple[Gap, ...]) -> bytes:
    """The grammars take any `&` in JSX for an entity. Everywhere else, `|` fits where `&` does."""
    return bridged(source.replace(b"&", b"|"), gaps)
