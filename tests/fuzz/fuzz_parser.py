"""Fuzz the check-file parser and the formatter with atheris.

pip install atheris
python tests/fuzz/fuzz_parser.py -max_total_time=600 -max_len=600 -timeout=10
"""

import sys
import tempfile
import tomllib
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["markscheme"]):
    import markscheme.syntax.recovery  # noqa: F401  (the parser imports it too late to be instrumented)
    from markscheme.diagnostics import Source
    from markscheme.syntax.formatter import format_source
    from markscheme.syntax.parser import parse_leniently
    from markscheme.syntax.tables import load_tables

CASES = Path(__file__).parent.parent / "syntax"


def try_one(data):
    source = Source("fuzz.checks", data.decode("utf-8", "replace"))
    _, errors = parse_leniently(source)
    for error in errors:
        assert error.line >= 1 and error.message and error.render()
    if not errors:
        formatted = format_source(source)
        assert format_source(source._replace(text=formatted)) == formatted


def seeds():
    for path in CASES.glob("*.checks"):
        yield from path.read_text(encoding="utf-8").split("\n\n")
    for case in tomllib.loads((CASES / "errors.toml").read_text(encoding="utf-8"))["case"]:
        yield case.get("file") or 'check "a" fatal require ' + case["require"]


def main():
    with tempfile.TemporaryDirectory() as folder:
        corpus, words = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for number, seed in enumerate(seeds()):
            (corpus / str(number)).write_bytes(seed.encode())
        words.write_text("".join(f'" {literal} "\n' for literal in load_tables().literals))
        atheris.Setup([*sys.argv, f"-dict={words}", str(corpus)], try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
