"""The compiler: turns checked criteria into one Python function."""
