"""Raw answer text to a JSON value: find it, mend its spelling, mark what was cut."""
