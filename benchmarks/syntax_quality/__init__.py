"""How good the syntax warning and the outline are on real code."""

from .packages import fetch, skipped, sources

__all__ = ["fetch", "skipped", "sources"]
