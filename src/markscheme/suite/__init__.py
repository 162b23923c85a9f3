"""A folder to its criteria, cases and config."""
