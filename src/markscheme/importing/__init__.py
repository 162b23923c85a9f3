"""`grade import`: answers from elsewhere, added to a suite's store."""
