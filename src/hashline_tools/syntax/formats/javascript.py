"""Valid JavaScript and TypeScript that their grammars reject."""

from ..grammars.gaps import Gap, bridged
from ..positions import blank, word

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
    """The grammars take any `&` in JSX for an entity. Everywhere else, `|` fits where `&` does."""
    return source.replace(b"&", b"|")


def bridge_types(source: bytes) -> bytes:
    return bridged(bridge(source), _TYPE_GAPS)
