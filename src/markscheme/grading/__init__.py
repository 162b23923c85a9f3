"""Answers through the engine, to a tally that merges and a report."""
