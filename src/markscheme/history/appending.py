"""Add a line to a file that people also edit."""

import os


def append_line(path: str, line: str) -> None:
    """The line stands alone, even if the file did not end in a line feed."""
    with open(path, "ab+") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 2))
        ending = file.read()
        newline = b"\r\n" if ending == b"\r\n" else b"\n"
        lead = newline if ending and not ending.endswith(b"\n") else b""
        file.write(lead + line.encode(errors="backslashreplace") + newline)
