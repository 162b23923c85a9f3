"""`grade agree`: compares the checks' grades with people's labels. Nothing here calls a model or writes a file."""
