"""Every built-in function. Importing a family declares its functions."""

from markscheme.engine.functions import arithmetic, dates, folding, fuzzy, lists, numerals, objects, patterns, text
from markscheme.engine.functions.registry import BUILTINS

FAMILIES = (text, folding, patterns, dates, numerals, arithmetic, fuzzy, lists, objects)

__all__ = ["BUILTINS"]
