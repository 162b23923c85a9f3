"""`grade schema`: print the JSON Schemas of the file formats."""

from argparse import ArgumentParser, Namespace

from markscheme import exit_codes
from markscheme.cli import output
from markscheme.model.json_text import dumps

_NAMES = ("report", "answer", "config")


def configure_schema(parser: ArgumentParser) -> None:
    """Add the arguments of `grade schema`."""
    parser.add_argument("name", nargs="?", choices=_NAMES, help="which schema")


def run_schema(arguments: Namespace) -> int:
    """Print the JSON Schema of the JSON report, a stored answer or grade.toml. With no name, print all three.

    examples:
      grade schema report
      grade schema config > grade.schema.json
    """
    from markscheme.report.schemas import build_schema

    schemas = build_schema(arguments.name) if arguments.name else {name: build_schema(name) for name in _NAMES}
    output.write(dumps(schemas, indent=True) + "\n")
    return exit_codes.OK
