"""How a reply spells the next call. The command line has its own way."""

import os
from collections.abc import Mapping

_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"


class Wording:
    offers_confirm = True

    def edit(self, path: str, op: Mapping[str, object]) -> str:
        import json

        return json.dumps(op, ensure_ascii=False, separators=(",", ":"))

    def whole_call(self, path: str, op: Mapping[str, object], dry_run: bool) -> str:
        """Some clients hold a call to the schema before we see it."""
        return self.edit(path, {"file_path": path, "edits": [op], **({"dry_run": True} if dry_run else {})})

    def read(self, path: str, **options: object) -> str:
        """It follows "read"."""
        return " ".join([path, *(f"{name}={value}" for name, value in options.items())])

    def switch(self, name: str) -> str:
        return f'"{name}":true'


def new_id(prefix: str) -> str:
    """Random, so that none recurs after a restart."""
    first, *rest = os.urandom(5)
    return prefix + str(first % 10) + "".join(_LETTERS[byte % len(_LETTERS)] for byte in rest)
