"""Turn a promptfoo config into a suite. None of the config's code is run."""
