"""What a suite and its flags say about how to read a file, and the guesses made while reading."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping

from markscheme.diagnostics import Diagnostic, fault


class ReadOptions:
    def __init__(self, encoding: str | None = None) -> None:
        try:
            "".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            hint = "name one such as cp1252, cp1251, shift_jis, gbk or cp949"
            raise fault(f"--encoding {encoding} is not a text encoding", hint) from None
        self.encoding = encoding
        self.notices: list[Diagnostic] = []
        self.columns: Mapping[str, str] = {}
        self.sheets: Collection[str] = ()
        self.check_texts: Iterable[str] = ()
        """A table's column takes the spelling that the checks and prompts use for it."""
        self.prompt_files: Callable[[], Iterable[str | None]] = tuple
        self.mapped_in_cases: set[str] = set()
        """The fields of `columns` that the cases have, and so the answers need not."""

    def apart(self) -> ReadOptions:
        """The same hints, with notices of their own."""
        other = ReadOptions()
        vars(other).update(vars(self), notices=[])
        return other

    def notice(self, diagnostic: Diagnostic) -> None:
        if diagnostic not in self.notices:
            self.notices.append(diagnostic)
