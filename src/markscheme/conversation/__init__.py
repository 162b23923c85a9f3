"""Any vendor's messages as one stored form, and an answer as its turns and calls.

`messages` is the normaliser. It has `frameworks` unwrap a message, `content` read its fields, and `parts` each part.
`search` and `written` find the calls that are in no vendor's form. `turns` pairs calls with their results.
"""
