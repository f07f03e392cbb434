"""What a language is made of, and the values that this package returns. Lists of words are strings with spaces."""

from importlib import import_module
from typing import Any, Literal, NamedTuple

Error = tuple[int, str]
"""A line and a message."""


class Unparsable(Exception):
    """A parser gave up. The message says why, as a clause about the file."""


class Definition(NamedTuple):
    """Lines are inclusive."""

    name: str
    """Qualified with dots."""
    depth: int
    first: int
    last: int
    label: int
    """The line that holds the name."""
    whole_lines: bool
    """False if other code shares its first or last line, or if deleting the lines may break what is left."""


class Lazy(NamedTuple):
    """A function of this package, imported when it is called."""

    module: str
    function: str

    def __call__(self, *arguments: object) -> Any:
        return getattr(import_module(f"{__package__}.{self.module}"), self.function)(*arguments)


class Rule(NamedTuple):
    """A sort of definition. For paths and conditions, see `grammars.paths`."""

    role: str
    """One of these:

    - `function`: listed wherever it stands. What it holds is local.
    - `type`: listed wherever it stands.
    - `outer`: a function, listed unless it is local.
    - `holder`: listed if it is not local and holds a definition.
    - `prototype`: a C declarator; listed if it declares a function, is not local, and has no body in the file.
    """
    kinds: str
    name: str = "name"
    """The path to its name. With `.`, the name is all that stands before its `{`."""
    when: tuple[str, ...] = ()
    owner: str = ""
    """The path to a name that qualifies it."""


class Stray(NamedTuple):
    """A mistake that the grammar accepts."""

    selector: str
    """In ast-grep's notation, such as `program > identifier`."""
    when: tuple[str, ...] = ()
    text: str = ""
    """A regex that the node must match."""
    message: str = ""


class Grammar(NamedTuple):
    """An ast-grep grammar, and what its kinds of node mean."""

    name: str
    rules: tuple[Rule, ...] = ()
    dressing: str = ""
    """Nodes that only dress a name, each as `kind.field`. With no field, the first named child leads on."""
    wrappers: str = ""
    """Parents that belong to a definition, such as `export ...`."""
    prefixes: str = ""
    """Earlier siblings that belong to a definition, such as `#[derive(...)]`."""
    suffixes: str = ""
    """Later siblings that belong to a definition, such as a here-document."""
    never_empty: str = ""
    """Blocks that cannot lose their only statement."""
    comments: str = "comment"
    inner_doc: tuple[bytes, ...] = ()
    """How a comment starts that is about what surrounds it."""
    strings: str = ""
    interpolations: str = ""
    strays: tuple[Stray, ...] = ()
    trusted: bool = True
    """False if it rejects so much valid code that its errors count only where a bracket or quote is odd too."""
    most_new_lines: int | None = None
    """In more new lines than these it is likelier to misread than to find a mistake, so it is not asked."""
    extract: Lazy | None = None
    """Gives the part of a file that the grammar is to read. No byte changes place."""
    bridge: Lazy | None = None
    """Rewrites valid code that the grammar rejects. No byte changes place."""
    contexts: tuple[str, ...] = ("%s",)
    """The places where a search pattern may stand."""
    lone_argument: str = ""
    """What can stand in place of a call's list of arguments, as in `sum(x for x in y)`."""


class Layout(NamedTuple):
    """What it takes to cut an excerpt that parses."""

    long_quotes: tuple[bytes, ...] = ()
    """Quotes that span lines. An excerpt that began at a closing one would take code for text."""
    continuations: tuple[bytes, ...] = ()
    """Regexes for more lines that carry on a statement in its own column."""
    prelude: bytes = b""


class Language(NamedTuple):
    name: str
    files: str
    """Extensions (`*.x`), whole names, ends of paths (`x/*.y`, `x*.y`) and interpreters (`!x`), in lower case."""
    line_comments: tuple[bytes, ...] = ()
    grammar: Grammar | None = None
    layout: Layout = Layout()
    is_code: bool = True
    """A programming language, not prose, markup or data."""
    tokens: Literal["strict", "loose", None] = "strict"
    """Spacing between them means nothing. If loose, nor do semicolons and the kind of quote. None if it can."""
    is_data: bool = False
    always_utf8: bool = False
    """It is UTF-8 unless a file says otherwise."""
    outliner: Lazy | None = Lazy("grammars.definitions", "definitions")
    """From the language and a source to definitions, with names that are not yet qualified."""
    checker: Lazy | None = Lazy("grammars.flaws", "new_error")
    """From the language and a `Difference` to the error that it brought, if any."""
    shortcut: Lazy | None = Lazy("grammars.flaws", "valid_nearby")
    """From the same to True, if an excerpt shows that the checker need not run."""
    string_finder: Lazy | None = Lazy("grammars.literals", "continued_lines")

    @property
    def outlines(self) -> bool:
        return self.outliner is not None

    @property
    def structural(self) -> bool:
        return self.grammar is not None
