"""Extracting a JSON value from an answer's raw text: find it, repair its syntax and mark where it was cut off.

`read.read` is the entry point. Valid JSON needs only `strict`. For anything else, `reasoning` skips a leading
reasoning block, `finder` lists the candidate values, `tolerant` and `strings` parse each one and detect a cut, and
`choice` picks the answer.
"""
