"""The complete `BUILTINS` table. Importing each of these modules declares its functions."""

from markscheme.engine.functions import (
    arithmetic,
    containers,
    dates,
    folding,
    latex,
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
    dates,
    numerals,
    scales,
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
