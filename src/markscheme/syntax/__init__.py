"""Check files as typed nodes with spans."""
