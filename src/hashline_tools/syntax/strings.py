"""The lines that cannot be re-indented without changing a value."""

from .records import Language, Unparsable


def continued_lines(language: Language, source: bytes) -> set[int]:
    """The lines that start inside a string or a here-document, or end the latter. Empty where that is not known."""
    try:
        return language.string_finder(language, source) if language.string_finder else set()
    except (Unparsable, RecursionError):
        return set()
