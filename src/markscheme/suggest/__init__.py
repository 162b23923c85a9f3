"""Suggests checks: proposes candidates, tries them on answers, and prints those that hold.

`suggester.CheckSuggester` finds checks that pass good answers and catch bad ones. `drafts.draft_checks` writes a
suite's first checks from answers that are taken to be good.
"""
