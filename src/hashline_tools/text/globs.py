"""Lists of globs, as people and models write them."""

import os
import re


def split_globs(written: str) -> list[str]:
    """At each comma outside braces."""
    written = written.replace("\\", "/") if os.sep == "\\" else written
    parts = (part.strip() for part in re.findall(r"(?:\\.|\[[^]]*+\]|\{[^}]*+\}|[^,])++", written))
    return list(filter(None, parts))
