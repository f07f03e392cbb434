"""Make a React component of the body of a callback."""

from ..players import Hashline, OldNew, Row, find, text_of
from .checks import HOT_TOAST, type_check

PATH = "src/components/toaster.tsx"
LABEL = "extract a 25-line React component"
TASK = f"In {PATH}, make the body of the callback in Toaster a component, PlacedToast, above Toaster."
PACKAGE, check = HOT_TOAST, type_check
HEAD = [
    "const PlacedToast = ({ t, handlers, position = 'top-center', reverseOrder, gutter, children }: ToasterProps & {",
    "  t: ReturnType<typeof useToaster>['toasts'][0];",
    "  handlers: ReturnType<typeof useToaster>['handlers'];",
    "}) => {",
]
FOOT = ["};", ""]
USE = "        return <PlacedToast key={t.id} {...{ t, handlers, position, reverseOrder, gutter, children }} />;"


def places(rows: list[Row]) -> tuple[Row, Row, list[Row]]:
    """The heads of Toaster and of the callback, and the callback's body."""
    callback = find(rows, "toasts.map(")
    rest = rows[rows.index(callback) + 1 :]
    return find(rows, "export const Toaster"), callback, rest[: [row.text for row in rest].index("      })}")]


def hashline(player: Hashline) -> None:
    rows = player.call("grep", pattern="const Toaster", path=PATH, block=True, context=1)
    (_, callback, body), above = places(rows), rows[0].anchor
    edits = [
        {"op": "append", "pos": above, "lines": HEAD},
        {"op": "move", "pos": body[0].anchor, "end": body[-1].anchor, "to": above, "indent": -6},
        {"op": "append", "pos": above, "lines": FOOT},
        {"op": "append", "pos": callback.anchor, "lines": [USE]},
    ]
    player.call("edit", file_path=PATH, edits=edits)


def old_new(player: OldNew) -> None:
    toaster, _, body = places(player.call("read", file_path=PATH))
    player.change(PATH, text_of(body), USE + "\n")
    player.change(PATH, toaster.text, "\n".join([*HEAD, *(row.text[6:] for row in body), *FOOT, toaster.text]))
