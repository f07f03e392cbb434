"""The edit tool's record. Its description and schema are made from the ops."""

import gc
from itertools import groupby

from ...errors import invalid, quoted
from ...workspace.workspace import Workspace
from ..arguments import BOOLEAN, STRING, Field, Schema, list_of, record_of
from ..reply import LINES_SCHEMA
from ..tool import Offer, Tool
from ..wording import Wording
from . import outcome
from .call import EditArguments, parse_edit
from .op import COMMON_FIELDS, OPS, Op
from .ops.alone import AloneOp
from .result import EditResult

_DESCRIPTION = """\
Edit files by anchor (12#PK), copied from read, grep or an earlier edit. Anchors follow their lines through your own \
edits, even into another file, until you rewrite the line; never renumber them. In one call every anchor \
means the file before the call, inserts at one place keep their order, and one bad op writes nothing. Ops:
{ops}
An op with its own file_path edits that file. lines is exact content with its indentation, without anchors.
Example: {{"file_path":"a.py","edits":[{{"op":"replace","pos":"12#PK","lines":["    return 1"]}}]}}"""


def edit(workspace: Workspace, arguments: object, wording: Wording) -> EditResult:
    # A large call keeps many small objects alive, and the collector would spend a sixth of the time looking at them.
    collects = gc.isenabled()
    try:
        if collects:  # or it could land just after another thread's `enable`, and last
            gc.disable()
        return _edit(workspace, arguments, wording)
    finally:
        if collects:
            gc.enable()


def _edit(workspace: Workspace, arguments: object, wording: Wording) -> EditResult:
    call = parse_edit(arguments)
    if not isinstance(first := call.ops[0], AloneOp):
        return outcome.perform(workspace, wording, call)
    if call.unknown:
        raise invalid(f"{first.name} does not take {quoted(call.unknown[0].key)}.")
    return first.perform(workspace, wording, call.dry_run)


def offered_ops(offer: Offer) -> list[type[Op]]:
    return [op for op in OPS.values() if op.is_offered(offer)]


def usages(offer: Offer) -> list[str]:
    """A line for each op, or for several that differ only in name."""
    lines = []
    for (fields, usage), ops in groupby(offered_ops(offer), lambda op: (op.signature(), op.describe(offer))):
        lines.append(f"{', '.join(op.name for op in ops)}: {fields}{'. ' * bool(fields)}{usage}".rstrip())
    return lines


def op_fields(offer: Offer) -> dict[str, Field]:
    own = {name: field for op in offered_ops(offer) for name, field in op.fields.items() if name not in COMMON_FIELDS}
    return {**own, **Op.fields}


def _schema(offer: Offer) -> Schema:
    properties = {"op": {"type": "string", "enum": [op.name for op in offered_ops(offer)]}}
    properties |= {name: field.schema for name, field in op_fields(offer).items()}
    schema = EditArguments.schema()
    schema["properties"]["edits"] = list_of({"type": "object", "properties": properties, "required": ["op"]})
    return {**schema, "required": ["file_path", "edits"]}


def _guide(offer: Offer) -> str:
    outside = (
        "They also follow their lines through a formatter's or a person's changes."
        if offer.config.recover
        else "They last when a formatter tidies your edits; after any other outside change, an edit is refused once."
    )
    return (
        "Use edit to create, change, rename and delete files. Copy anchors exactly; never guess one. Send all the"
        " changes of a step, in any number of files, as one call. Anchors stay good through your own edits, even when"
        " line numbers shift, so do not re-read out of caution; once a read or grep shows a line again, use that"
        f" anchor. {outside} A refusal writes nothing. If it offers confirm and the edit is still right, send that"
        " instead of retyping."
    )


EDIT = Tool(
    "edit",
    EditArguments,
    edit,
    lambda offer: _DESCRIPTION.format(ops="\n".join(f"- {line}" for line in usages(offer))),
    _guide,
    record_of(
        text=STRING.schema,
        changed=BOOLEAN.schema,
        files=list_of(record_of(path=STRING.schema, lines=LINES_SCHEMA)),
        warnings=list_of(STRING.schema),
    ),
    writes=True,
    input_schema=_schema,
)
