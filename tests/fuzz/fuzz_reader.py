"""Fuzzes the answer reader. Install atheris, then: python tests/fuzz/fuzz_reader.py -max_total_time=600"""

import json
import sys
import tempfile
import tomllib
from pathlib import Path

import atheris

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS))

with atheris.instrument_imports(include=["markscheme"]):
    from extraction.invariants import check_any_text, check_cut

    import markscheme.extraction.best_value  # noqa: F401  (loaded on demand otherwise, too late to be instrumented)


def try_one(data):
    """The first byte picks the finish reason and where to cut. The rest is the answer."""
    if not data:
        return
    got = check_any_text(data[1:].decode(errors="surrogateescape"), (None, "stop", "length")[data[0] % 3])
    if got.readable and isinstance(got.value, dict | list):
        try:
            text = json.dumps(got.value)
        except ValueError:  # an integer longer than Python will spell
            return
        check_cut(text, json.loads(text), 1 + data[0] % (len(text) - 1))


def main():
    groups = tomllib.loads((TESTS / "extraction" / "cases.toml").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as corpus:
        for name, cases in groups.items():
            for n, case in enumerate(cases):
                Path(corpus, f"{name}-{n}").write_bytes(bytes([n]) + case["raw"].encode())
        atheris.Setup([sys.argv[0], "-timeout=5", *sys.argv[1:], corpus], try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
