"""Extracting a JSON value from an answer's raw text: find it, repair its syntax and mark where it was cut off.

`read.read` is the entry point. Valid JSON needs only `strict`. For anything else, `reasoning` skips a leading
block in one of the `reasoning_forms`, and `finder` lists the candidate values, less those in `yaml_blocks`. `tolerant`,
`strings` and `typographic` parse each one and detect a cut, and `choice` picks the answer.
"""
