"""`grade probe`: mutation testing for the checks.

It damages clean answers to find what no check notices, and rewrites them harmlessly to find checks that object.
"""
