"""`grade init`: writes the first files of a suite."""
