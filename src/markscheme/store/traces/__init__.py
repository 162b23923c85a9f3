"""Traces as answers.

`otel` and `platforms` read an export's rows as spans, `payloads` finds the messages in a model call, `timeline` merges
the calls of one trace into one conversation, and `answer` makes the row.
"""
