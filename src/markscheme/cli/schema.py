"""Print the JSON Schema of the JSON report, a stored answer or grade.toml. With no name, all three in one object.

examples:
  grade schema report
  grade schema config > grade.schema.json
"""

from argparse import ArgumentParser, Namespace

from markscheme.cli.output import write
from markscheme.extraction.strict import dumps

_NAMES = ("report", "answer", "config")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", choices=_NAMES, help="which schema")


def run(arguments: Namespace) -> int:
    from markscheme.report.schemas import build_schema

    schemas = build_schema(arguments.name) if arguments.name else {name: build_schema(name) for name in _NAMES}
    write(dumps(schemas, indent=True) + "\n")
    return 0
