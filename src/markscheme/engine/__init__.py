"""The engine: checks a suite's criteria, compiles them to Python, and explains what they find. Start at `program`."""
