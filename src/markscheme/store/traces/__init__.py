"""Traces as answers.

`otel` and `platforms` read an export's rows as spans, `payloads` finds the messages in a model call, `merge` puts all
that a trace shows on one `timeline`, and `answer` makes the row.
"""
