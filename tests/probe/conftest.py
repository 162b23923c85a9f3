import json

import pytest


class Probed:
    """A suite on disk, and what `grade probe` says about it."""

    def __init__(self, grade, folder, args):
        self.grade, self.folder, self.args = grade, folder, args
        result = self.run("probe", "--format", "json")
        self.code, self.err, self.report = result.code, result.err, result.report
        self.spots = {spot["path"]: spot for spot in self.report["blind_spots"]}

    def run(self, *args):
        return self.grade(*args, ".", *self.args, cwd=self.folder)

    def missed(self, path):
        return {damage["kind"]: damage for damage in self.spots[path]["damage"]}

    def suggested(self, path):
        return self.spots[path]["suggestion"]["text"]

    def pasted(self):
        """The same suite, with every suggestion pasted into a newer file."""
        texts = [spot["suggestion"]["text"] for spot in self.spots.values() if spot["suggestion"]]
        (self.folder / "2026-02-01-pasted.checks").write_text("\n\n".join(texts), "utf-8")
        return Probed(self.grade, self.folder, self.args)


@pytest.fixture
def probe(grade, write):
    """`probe(checks, rows, *flags)`. Each row is its own case, and an `output` that is no string is written as JSON."""

    def run(checks, rows, *args, files=None):
        stored = [{"id": f"a{at}", **row} for at, row in enumerate(rows)]
        stored = [
            row if isinstance(row["output"], str) else {**row, "output": json.dumps(row["output"])} for row in stored
        ]
        answers = {"answers/m.jsonl": stored} if stored else {}
        return Probed(grade, write({"2026-01-01-first.checks": checks, **answers, **(files or {})}), args)

    return run
