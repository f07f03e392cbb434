"""The definitions in a source file."""

from .records import Definition, Language, Unparsable

__all__ = ["Definition", "definitions"]

_MAX_NAME = 400  # every name repeats those around it, so a long one must not be repeated whole


def definitions(language: Language, source: bytes) -> list[Definition]:
    """In file order, parents before children. Raises `Unparsable`."""
    found: list[Definition] = []
    names: list[str] = []
    try:
        for definition in language.outliner(language, source) if language.outliner else ():
            del names[definition.depth :]
            names.append(".".join((*names[-1:], definition.name))[-_MAX_NAME:])
            found.append(definition._replace(name=names[-1]))
    except RecursionError:
        raise Unparsable("it is nested too deeply") from None
    return found
