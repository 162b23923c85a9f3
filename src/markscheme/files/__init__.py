"""Files as people save them: text encodings, tables, and paths that stay inside the repository."""
