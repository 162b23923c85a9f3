"""Get answers from models: plan the calls, make them under the spending cap, and store what arrives.

Start with `run.py`, which ties the other modules together.
"""
