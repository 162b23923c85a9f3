"""One thin, lazily imported module for each command."""
