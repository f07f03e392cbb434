"""The `hashline` command."""

from .run import main

__all__ = ["main"]
