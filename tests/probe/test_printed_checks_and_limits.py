"""Suggestions as they are printed, and the bounds on the work."""

import re

CHECK = 'check "a" missed\n  require output is object\n'
ROWS = [{"input": {"t": f"order {id}"}, "output": {"from": {"id": id}, "to": {"id": id}}} for id in ("48213", "90571")]


def test_what_is_printed_can_be_pasted(probe):
    probed = probe(CHECK, ROWS)
    printed = re.findall(r"(?m)^check .*\n(?:  .*\n)+", probed.run("probe").out)
    names = [text.split('"')[1] for text in printed]
    assert {"id comes from the input", "output.to.id comes from the input"} <= set(names)
    assert all("\n  because " in text for text in printed)
    (probed.folder / "2026-02-01-pasted.checks").write_text("\n".join(printed))
    assert [probed.run(*command).code for command in (["fmt", "--check"], ["lint", "--strict"], ["prove"])] == [0, 0, 0]


def test_only_probes_the_named_case(probe):
    assert probe(CHECK, ROWS, "--only", "a1").report["answers"] == 1
    assert "no answer with the id 'a7'" in probe(CHECK, ROWS, "--only", "a7").err


def test_work_is_bounded_by_size(probe, monkeypatch):
    monkeypatch.setattr("markscheme.probe.sampling._MAX_TOTAL_COST", 100_000)
    raw = '{"a": 1, "b": 2, "c": 3, "d": 4, "n": ' + "7" * 6000 + "}"
    report = probe(CHECK, [{"output": raw}]).report
    assert len(report["paths"]) <= 2
    assert any("reached its limit" in warning["message"] for warning in report["warnings"])
