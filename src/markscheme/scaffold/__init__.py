"""`grade init`: the first files of a suite."""
