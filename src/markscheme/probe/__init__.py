"""Mutation testing for the grader: damage that no check notices, and harmless rewrites that one does."""
