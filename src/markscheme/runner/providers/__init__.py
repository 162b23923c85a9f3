"""The ways to get an answer: an HTTP API, a program, a Python function or a mock."""
