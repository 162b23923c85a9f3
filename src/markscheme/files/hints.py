"""What a suite and its flags say about how to read a file, and the guesses made while reading."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping

from markscheme.diagnostics import Diagnostic


class Hints:
    def __init__(self, encoding: str | None = None) -> None:
        self.encoding = encoding
        self.notices: list[Diagnostic] = []
        self.columns: Mapping[str, str] = {}
        self.sheets: Collection[str] = ()
        self.check_texts: Iterable[str] = ()
        """A table's column takes the spelling that the checks and prompts use for it."""
        self.prompt_files: Callable[[], Iterable[str | None]] = tuple

    def notice(self, diagnostic: Diagnostic) -> None:
        if diagnostic not in self.notices:
            self.notices.append(diagnostic)
