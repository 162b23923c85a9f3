"""Checks to verdicts: name and kind checking, compiling, explaining."""
