"""The criteria over time: adding to them, locking them, and what changed."""
