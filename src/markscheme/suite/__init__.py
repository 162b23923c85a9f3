"""Load a suite from its folder: the config, checks, cases and lock. Start with `loaded.LoadedSuite`."""
