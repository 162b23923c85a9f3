"""Any vendor's messages to one stored form, and an answer's row to its turns and calls."""
