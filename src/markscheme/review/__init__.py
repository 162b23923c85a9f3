"""`grade review`: the report as a live page on which people label answers."""
