"""The commands for a suite's history: `grade add`, `grade lock`, `grade log` and `--since`."""
