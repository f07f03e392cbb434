"""What the old-string editor tells a model: DSH's tools and arguments, and its guidance in other words."""

from typing import Any

INSTRUCTIONS = """\
Use read to look at text files, with offset and limit to go on through a large one.
Use edit for targeted changes. A file must be read before it is edited, unless you have just created or edited it.
Use write to create a file. An existing file must be read before it is overwritten.
Use grep to search file contents, and read a file that matched when you need the lines around a match."""


def _tool(name: str, description: str, required: int, **arguments: tuple[str, str]) -> dict[str, Any]:
    """The first `required` arguments are required."""
    properties = {key: {"type": kind, "description": about} for key, (kind, about) in arguments.items()}
    schema = {"type": "object", "properties": properties, "required": list(arguments)[:required]}
    return {"name": name, "description": description, "input_schema": schema}


TOOLS = [
    _tool(
        "read",
        "Read a UTF-8 text file, with line numbers.",
        1,
        file_path=("string", "The file to read."),
        offset=("number", "The first line to return, from 1. Default 1."),
        limit=("number", "The most lines to return. Default 2000."),
    ),
    _tool(
        "edit",
        "Replace literal text in an existing UTF-8 text file.",
        3,
        file_path=("string", "The file to edit."),
        old_string=("string", "The literal text to replace."),
        new_string=("string", "The literal text to put in its place. An empty string deletes the match."),
        replace_all=("boolean", "Replace every match. Default false, and then old_string must occur exactly once."),
    ),
    _tool(
        "write",
        "Create a UTF-8 text file, or replace all of one.",
        2,
        file_path=("string", "The file to write."),
        content=("string", "The whole text of the file."),
    ),
    _tool(
        "grep",
        "Search file contents with a ripgrep regular expression. Gives up to 250 matching lines, numbered, by file.",
        1,
        pattern=("string", "The regular expression, in ripgrep's syntax."),
        path=("string", "The file or directory to search. Default: the whole workspace."),
        include=("string", 'One glob for the files to search, such as "*.ts" or "*.{js,jsx}".'),
    ),
]
