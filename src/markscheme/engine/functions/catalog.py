"""The complete `BUILTINS` table. Importing each of these modules declares its functions."""

from markscheme.engine.functions import arithmetic, containers, dates, folding, matching, numerals, patterns, text
from markscheme.engine.functions.registry import BUILTINS

MODULES = (text, folding, patterns, dates, numerals, arithmetic, containers, matching)

__all__ = ["BUILTINS"]
