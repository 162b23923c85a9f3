"""The `code` function, which reads Markdown's fenced blocks."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.values import ABSENT, MISSING, STRING, Missing

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_line_end = lazy_regex(r"\r\n?|\n")
_start_of_fence = lazy_regex(r"(?:[ \t>*+-]|\d+[.)])*+(?:`{1,2}|~{1,2}|(?:`{3,}+|~{3,}+) *(?P<language>\S*))")


class CodeBlock(NamedTuple):
    """A fenced block."""

    language: str
    """The first word after the opening fence, in lower case."""
    content: str
    """Without the indentation or the `>` of the lists and quotes around it, and without its last line end."""
    is_open: bool
    """Whether it runs to the end of the text, with no closing fence."""


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # With HTML on, a block just below a tag such as `<answer>` would be part of that tag's raw text.
    parser = MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"])
    parser.parse("a")  # the first parse builds its tables, which threads must not race to do
    return parser


@lru_cache(maxsize=4)  # several checks read one answer
def find_code_blocks(text: str) -> tuple[CodeBlock, ...]:
    """Return the fenced blocks of a Markdown text, in order."""
    if "```" not in text and "~~~" not in text:
        return ()
    lines_of_text = len(_line_end().findall(text.rstrip(" \t\r\n>"))) + 1
    blocks = []
    for token in _parser().parse(text + "\n"):
        if token.type == "fence" and token.map:
            first_line, end_line = token.map
            has_closing_fence = end_line - first_line == token.content.count("\n") + 2
            language = "".join(token.info.lower().split()[:1])
            content = token.content.removesuffix("\n")
            is_open = not has_closing_fence and end_line >= lines_of_text
            if is_open and text.endswith("\n"):
                content = content.removesuffix("\n")  # the line end that was added above
            blocks.append(CodeBlock(language, content, is_open))
    return tuple(blocks)


def last_code_block(text: str, language: str | None, is_whole: bool) -> str | Missing:
    """Return the content of the last block. One that is still open counts only if the text `is_whole`."""
    blocks = find_code_blocks(text)
    if blocks and not is_whole and _ends_in_opening_fence(text, blocks[-1], language or ""):
        return MISSING
    for block in reversed(blocks):
        if language is None or block.language == language.lower():
            if block.is_open and not is_whole:
                return MISSING
            return block.content
    return MISSING


def _ends_in_opening_fence(text: str, last_block: CodeBlock, language: str) -> bool:
    """Whether the text stops partway through a line that may have opened another block in `language`."""
    fence = _start_of_fence().fullmatch(text.rpartition("\n")[2])
    if fence is None:
        return False
    if fence["language"] is None:
        return not last_block.is_open
    return last_block.is_open and not last_block.content and language.lower().startswith(last_block.language)


@builtin(STRING, STRING, returns=STRING | ABSENT)
def code(s: str, language: str | None = None) -> str | Missing:
    """The content of the last fenced block, or the last in `language`. Missing if there is none, or it may be cut."""
    return last_code_block(s, language, is_whole=False)
