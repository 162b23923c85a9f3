"""The built-in functions and operators, one family to a module."""
