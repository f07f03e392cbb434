"""Hash-anchored read, edit and grep for AI coding agents."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .config import Config
    from .errors import Code, HashlineError
    from .session import Session, ToolResult
    from .tools.reply import Line
    from .workspace.host import Cancel

__version__ = "0.1.0"
__all__ = ["Cancel", "Code", "Config", "HashlineError", "Line", "Session", "ToolResult"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """On first use, so that the command can pause the collector before it imports anything."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import session
        from .tools import reply

        return getattr(reply if name == "Line" else session, name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
