"""The complete `BUILTINS` table. Importing each of these modules declares its functions."""

from markscheme.engine.functions import (
    amounts,
    arithmetic,
    code_blocks,
    containers,
    dates,
    folding,
    ids,
    intents,
    latex,
    markup,
    matching,
    numerals,
    patterns,
    placeholders,
    refusals,
    scales,
    sql_text,
    stated,
    text,
    tool_data,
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
    intents,
    refusals,
    tool_data,
    placeholders,
    sql_text,
)

__all__ = ["BUILTINS"]
