"""The `grade` command. `commands.py` lists the subcommands, and the module that holds each."""
