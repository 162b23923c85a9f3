"""An importer needs only its class and a line in the registry."""

from markscheme.store.importers import registry
from markscheme.store.importers.base import Importer


class SaidImporter(Importer):
    @staticmethod
    def recognises(row):
        return "said" in row

    def convert(self, row):
        return [{"id": row["name"], "output": row["said"]}]


def test_a_listed_importer_reads_its_format(grade, write, monkeypatch):
    folder = write({"a.checks": 'check "one" fatal require output == 1', "log.jsonl": [{"name": "a", "said": "2"}]})
    command = "--rescore", "--checks", ".", "--answers", "log.jsonl", "--format", "json"
    assert grade(*command, cwd=folder).code == 2
    monkeypatch.setattr(registry, "IMPORTERS", (*registry.IMPORTERS, SaidImporter))
    assert [finding["id"] for finding in grade(*command, cwd=folder).report["findings"]] == ["a"]
