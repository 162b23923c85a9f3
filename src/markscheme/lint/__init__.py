"""Every lint rule. Each finds checks that load but cannot do their job, and `rules.lint` runs them all.

Callers pass in the answers. A rescore runs a few of these rules too, on the answers that it has graded.
"""
