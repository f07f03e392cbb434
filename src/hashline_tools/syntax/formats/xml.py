"""Whether XML is well formed."""

from xml.parsers import expat

from ..difference import Difference
from ..records import Error, Language, Unparsable
from . import exact


def new_error(_: Language, difference: Difference) -> Error | None:
    return exact.new_error(_first_error, difference)


def _first_error(source: bytes) -> Error | None:
    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD(True)  # it is never read, but may define any entity
    parser.EntityDeclHandler = _refuse_entities
    try:
        parser.Parse(source.replace(b"\r", b" ") if source.strip() else b"<empty/>", True)
    except expat.ExpatError as error:
        return error.lineno - 1, expat.ErrorString(error.code)
    return None


def _refuse_entities(*_: object) -> None:
    raise Unparsable("its entities may expand without limit")
