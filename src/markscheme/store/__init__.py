"""Stored answers: the store, the ledger, and files from elsewhere."""
