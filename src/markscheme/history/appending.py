"""Add a line to a file that people also edit."""

import os


def append_line(path: str, line: str) -> None:
    """Append a line with the file's own line ending. An unfinished last line is ended first."""
    with open(path, "ab+") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 2))
        ending = file.read()
        newline = b"\r\n" if ending == b"\r\n" else b"\n"
        content = line.encode(errors="backslashreplace") + newline
        if ending and not ending.endswith(b"\n"):
            content = newline + content
        file.write(content)
