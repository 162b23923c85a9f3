"""The commit hook: which suites a change touches, and whether they still hold."""
