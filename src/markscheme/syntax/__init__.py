"""The syntax of check files: text to a tree of nodes, and back to formatted text.

`parser.parse` is the entry point. `lexer` splits the text into tokens, `lalr` runs the grammar's `tables` over them,
and `builders` makes the `nodes`. `errors` explains a text that does not parse.

A new statement needs a rule in grammar/markscheme.lark, a class in `nodes.Statement`, a builder, a canonical shape,
a form in `errors.context.STATEMENT_FORMS` and a case in the formatter. A test or mypy fails if one is forgotten.
"""
