"""The complete `BUILTINS` table. Importing each of these modules declares its functions."""

from markscheme.engine.functions import (
    amounts,
    arithmetic,
    code_blocks,
    containers,
    dates,
    folding,
    ids,
    latex,
    markup,
    matching,
    numerals,
    patterns,
    placeholders,
    scales,
    stated,
    text,
    tool_data,
    wording,
)
from markscheme.engine.functions.registry import BUILTINS

MODULES = (
    text,
    folding,
    patterns,
    markup,
    code_blocks,
    dates,
    numerals,
    scales,
    amounts,
    ids,
    latex,
    stated,
    arithmetic,
    containers,
    matching,
    wording,
    tool_data,
    placeholders,
)

__all__ = ["BUILTINS"]
