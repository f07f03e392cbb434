"""Hash-anchored read, edit and grep for AI coding agents."""

from .config import Config
from .errors import Code, HashlineError
from .session import Session, ToolResult
from .tools.reply import Line
from .workspace.host import Cancel

__version__ = "0.1.0"
__all__ = ["Cancel", "Code", "Config", "HashlineError", "Line", "Session", "ToolResult"]
