"""`grade prove`: runs each check's own examples."""
