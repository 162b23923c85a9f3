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
    scales,
    stated,
    text,
)
from markscheme.engine.functions.registry import BUILTINS

MODULES = (text, folding, patterns, dates, numerals, scales, latex, stated, arithmetic, containers, matching)

__all__ = ["BUILTINS"]
